//! The map of a folder, cut to its budget.

use serde_json::json;

use super::{Format, plain, put, too_small};
use crate::base::model::{Map, MappedSymbol, Result, bytes_for, count};

pub(super) fn map(map: &Map, format: Format) -> Result<String> {
    let with = |symbols: usize| if format == Format::Json { json(map, symbols) } else { text(map, symbols) };
    // Packages and entry points grow with the count too, so it can pass the number of symbols.
    let sizes = Vec::from_iter(
        1..=map
            .results
            .len()
            .max(3 * map.packages.len())
            .max(6 * map.entry_points.len())
            .max(3 * map.routes.len())
            .max(1),
    );
    match sizes.partition_point(|&it| with(it).len() <= bytes_for(map.budget)) {
        0 => Err(too_small(map.budget, with(1).len())),
        fitting => Ok(with(fitting)),
    }
}

fn first<T>(list: &[T], count: usize) -> &[T] {
    &list[..count.min(list.len())]
}

fn json(map: &Map, symbols: usize) -> String {
    let languages: Vec<_> =
        map.languages.iter().map(|(language, files)| json!({"language": language, "files": files})).collect();
    let json = json!({
        "path": map.path, "coverage": map.coverage, "notes": map.notes, "languages": languages,
        "packages": first(&map.packages, 2 + symbols / 3), "total_packages": map.packages.len(),
        "entry_points": first(&map.entry_points, 2 + symbols / 6), "total_entry_points": map.entry_points.len(),
        "routes": first(&map.routes, 2 + symbols / 3), "total_routes": map.routes.len(),
        "results": first(&map.results, symbols), "total": map.total,
    });
    format!("{json}\n")
}

fn text(map: &Map, symbols: usize) -> String {
    let (mut out, shown) = (String::new(), first(&map.results, symbols));
    let more =
        |all: usize, shown: usize| if all > shown { format!(", and {} more", all - shown) } else { String::new() };
    put!(out, "map of {}: the {} most central of {}", plain(&map.path), shown.len(), count(map.total, "symbol"));
    super::caveats(&mut out, &map.coverage, &map.notes);
    if !map.languages.is_empty() {
        put!(
            out,
            "files: {}",
            Vec::from_iter(map.languages.iter().map(|(it, files)| format!("{files} {}", it.name()))).join(", ")
        );
    }
    let packages = first(&map.packages, 2 + symbols / 3);
    for it in packages {
        let needs =
            if it.depends_on.is_empty() { String::new() } else { format!(", needs {}", it.depends_on.join(", ")) };
        put!(out, "{}", plain(&format!("package {} in {}{needs}", it.name, it.path)));
    }
    if packages.len() < map.packages.len() {
        put!(out, "and {} more", count(map.packages.len() - packages.len(), "package"));
    }
    let entries = first(&map.entry_points, 2 + symbols / 6);
    if !entries.is_empty() {
        put!(out, "entry points: {}{}", plain(&entries.join(", ")), more(map.entry_points.len(), entries.len()));
    }
    let routes = first(&map.routes, 2 + symbols / 3);
    if !routes.is_empty() {
        put!(out, "routes: {}{}", plain(&routes.join(", ")), more(map.routes.len(), routes.len()));
    }
    let file = |it: &'_ MappedSymbol| (it.location.repo.clone(), it.location.path.clone());
    let mut places = std::collections::HashMap::new();
    let mut grouped: Vec<_> =
        (0..).zip(shown).map(|(place, it)| (*places.entry(file(it)).or_insert(place), it)).collect();
    grouped.sort_by_key(|(place, it): &(usize, _)| (*place, it.location.line));
    for in_file in grouped.chunk_by(|a, b| a.0 == b.0) {
        let (repo, path) = file(in_file[0].1);
        put!(out, "{}", super::file(&repo, &path, &map.coverage));
        for (_, it) in in_file {
            let owner =
                it.id.rsplit(':').next().and_then(|name| name.rsplit_once('.')).map(|(owner, _)| format!(" {owner}"));
            put!(out, " {}{} | {}", it.location.line, plain(&owner.unwrap_or_default()), plain(&it.signature));
        }
    }
    out
}
