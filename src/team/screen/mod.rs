//! Makes the bundle that others get from the one that was imported, which holds all that the indexer saw.

mod files;
mod manifests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::model::{IndexSummary, Result, Span, count};
use crate::lang::Language;
use crate::scip::{Bundle, BundleWriter, Disclosed, Screen, is_source};
use crate::syntax;

pub(super) use files::PublicFiles;

pub(super) struct Public {
    /// Absent if every file that the index describes is withheld.
    pub file: Option<PathBuf>,
    /// The source files that were left out. The bundle only counts them.
    pub withheld: BTreeSet<String>,
}

/// Writes it in `folder`. With `without_source`, an outline stands in for each file.
pub(super) fn screen(imported: &Path, files: &PublicFiles, without_source: bool, folder: &Path) -> Result<Public> {
    let mut bundle = Bundle::open(imported)?;
    let (summary, paths) = (bundle.summary()?, bundle.paths());
    let lines_withheld = without_source || summary.lines_withheld;
    let kept: BTreeSet<_> = paths.iter().collect();
    let is_public = |path: &String| files.is_public(path, kept.contains(path));

    let mut writer = BundleWriter::create(folder.join("public.zip"))?;
    let mut disclosed = Disclosed::default();
    let mut unkept: Vec<_> = summary.unkept.iter().filter(|path| is_public(path)).cloned().collect();
    let mut manifests: BTreeMap<String, String> = BTreeMap::new();
    for path in paths.iter().filter(|path| is_public(path)) {
        let Some(text) = bundle.text(path)? else { continue };
        if !lines_withheld {
            disclosed.add(path, text.as_str());
            writer.add_source(path, text.as_str())?;
            continue;
        }
        let outline = match bundle.stub(path, &text)? {
            Some(stub) => Some((text.as_str().to_owned(), stub)),
            None => Language::from_path(path.as_ref()).and_then(|language| syntax::outline(language, &text)),
        };
        if let Some((outline, stub)) = outline {
            let outline = without_addresses(outline, &stub.imports);
            disclosed.add(path, &outline);
            writer.add_source(path, &outline)?;
            writer.add_stub(path, &stub)?;
        } else if is_source(path.as_ref()) {
            unkept.push(path.clone());
        }
        if let Some((path, text)) = manifests::reduce(path, text.as_str()) {
            manifests.entry(path).or_default().push_str(&text);
        }
    }
    for (path, text) in &manifests {
        disclosed.add(path, text);
        writer.add_source(path, text)?;
    }

    let index = folder.join("public.scip");
    let disclosed = summary.has_source.then_some(&disclosed);
    let screened =
        Screen { root: &summary.root, disclosed, hides_strings: lines_withheld }.copy_index(&mut bundle, &index)?;
    let known = paths.iter().chain(&summary.unkept).chain(&screened.withheld);
    let withheld: BTreeSet<_> = known.filter(|path| !is_public(path) && is_source(path.as_ref())).cloned().collect();
    // Every release reports what is listed here as a gap, and even a name can tell too much.
    unkept.extend((!withheld.is_empty()).then(|| format!("({})", count(withheld.len(), "unpublished file"))));
    if screened.documents == 0 {
        return Ok(Public { file: None, withheld });
    }
    let (documents, occurrences) = (screened.documents, screened.occurrences);
    let summary = IndexSummary { documents, occurrences, unkept, lines_withheld, ..summary };
    writer.mark_screened()?;
    Ok(Public { file: Some(writer.finish(&index, &summary, &bundle.history()?)?), withheld })
}

/// Blanks what follows the scheme of each imported URL, and the query of any import. Either can hold a token, and
/// neither leads to a file of a repo.
fn without_addresses(mut outline: String, imports: &[Span]) -> String {
    for import in imports.iter().map(|span| span.range()) {
        let specifier = outline.get(import.clone()).unwrap_or_default();
        let after = |mark: &str| specifier.find(mark).map(|at| at + mark.len());
        let leading = ["//", "data:"].into_iter().find(|start| specifier.starts_with(start)).map(str::len);
        if let Some(kept) = [after("://"), after("?"), leading].into_iter().flatten().min() {
            let blanks = specifier[kept..].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
            outline.replace_range(import.start + kept..import.end, &String::from_iter(blanks));
        }
    }
    outline
}
