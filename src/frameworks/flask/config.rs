//! The constants of a module or a class that is loaded as config, and the keys that they become.

use std::collections::BTreeSet;
use std::path::Path;

use super::FAMILY;
use crate::base::model::{Role, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::code::package_of;
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Resolution};

const LOADERS: &str = "from_pyfile from_object from_envvar config_from_object run_path";
const MAPPINGS: &str = "config conf cfg settings";
/// The settings of Flask and its usual extensions start with one of these words.
const OWN: &str = "APPLICATION CACHE CELERY DEBUG EXPLAIN JWT MAIL PERMANENT PREFERRED PROPAGATE SECRET SEND SERVER SESSION \
    SQLALCHEMY TEMPLATES TESTING TRAP TRUSTED WTF MAX_CONTENT_LENGTH";

pub(super) fn uses(cx: &Frameworks, constant: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (constant.name(), Vec::new());
    if !is_constant(constant) {
        return ties;
    }
    let (loaded, sources) = (is_loaded(cx, constant), cx.holding(FAMILY, [name]));
    let is_unique = sources.iter().flat_map(|source| source.symbols_named(name)).filter(is_constant).count() == 1;
    let is_sure = loaded == Some(true) && is_unique;
    for source in &sources {
        for key in Code::keys(source, name).into_iter().filter(|key| !key.mapping.is("environ env")) {
            let (is_config, role) = (key.mapping.is(MAPPINGS), key.value.map_or(Role::Read, |_| Role::Write));
            let tie =
                || Tie::new(source, key.span, "a key of the config").with_role(role).sure_if(is_sure && is_config);
            ties.extend((is_config || loaded.is_some()).then(tie));
        }
        let setters = Code::calls_of(source, "update from_mapping dict").filter(|_| loaded.is_some());
        for call in setters {
            let keys = call.entries().filter(|(key, _)| source.text.slice(*key) == name);
            let is_config = call.receiver().is_some_and(|mapping| mapping.is(MAPPINGS));
            let tie = |(key, _)| Tie::new(source, key, "sets it in the config").with_role(Role::Write);
            ties.extend(keys.map(tie).map(|tie| tie.sure_if(is_sure && is_config)));
        }
    }
    for word in cx.in_tags(name, BRACES).iter().filter(|_| loaded.is_some()) {
        let lead = word.before().trim_end_matches(['"', '\'', '[', '.']).trim_end_matches(".get(");
        ties.push(word.tie("a template reads the config").sure_if(is_sure && lead.ends_with("config")));
    }
    ties
}

/// `from_prefixed_env` makes a key of each variable with its prefix.
pub(super) fn prefixed_variable(cx: &Frameworks, variable: &str) -> Vec<Tie> {
    let mut ties = Vec::new();
    for call in
        cx.holding(FAMILY, ["from_prefixed_env"]).iter().flat_map(|source| Code::calls_of(source, "from_prefixed_env"))
    {
        let prefix = call.argument(0, "prefix").map_or(Some("FLASK".to_owned()), |prefix| cx.constant(&prefix));
        let key = prefix.and_then(|prefix| variable.strip_prefix(&prefix)?.strip_prefix('_')?.split("__").next());
        let Some((key, loader)) = key.filter(|key| !key.is_empty()).zip(call.callee().span()) else { continue };
        let mut reads = Vec::new();
        for source in cx.holding(FAMILY, [key]) {
            let keys = Code::keys(&source, key).into_iter().filter(|it| it.mapping.is(MAPPINGS) && it.value.is_none());
            reads.extend(keys.map(|key| Tie::new(&source, key.span, "reads it from the config")));
        }
        let in_tags = cx.in_tags(key, BRACES).into_iter().filter(|word| word.before().contains("config"));
        reads.extend(in_tags.map(|word| word.tie("reads it from the config")));
        ties.push(Tie::new(&call.source, loader, "loads it into the config").sure_if(!reads.is_empty()));
        ties.extend(reads);
    }
    ties.into_iter().map(Tie::kept).collect()
}

/// A setting that the application does not read is there for a package.
pub(super) fn outside_reader(cx: &Frameworks, constant: &Decl) -> Option<String> {
    let name = constant.name();
    let is_theirs = || {
        is_among(OWN, name)
            || name.split('_').next().is_some_and(|first| is_among(OWN, first))
            || !uses(cx, constant).iter().any(|tie| tie.role == Role::Read)
            || cx.extension_reading(constant, &extensions(cx)).is_some()
    };
    (is_constant(constant) && is_loaded(cx, constant).is_some() && is_theirs())
        .then(|| "it is loaded as config, which a package may read by that name".to_owned())
}

pub(super) fn is_constant(symbol: &Decl) -> bool {
    matches!(symbol.kind(), SymbolKind::Variable | SymbolKind::Field)
        && !symbol.is_local()
        && !symbol.name().contains(char::is_lowercase)
}

/// Whether a call is sure to load the constant's module or class, if any may.
fn is_loaded(cx: &Frameworks, constant: &Decl) -> Option<bool> {
    let (path, class) = (constant.source.path(), constant.owner());
    let has_it = |loaded: &Decl| class.as_ref().is_some_and(|class| cx.ancestry(loaded).0.contains(class));
    let is_named = |text: &str| match &class {
        Some(_) => {
            text.rsplit(['.', ':']).next().is_some_and(|last| constant.source.symbols_named(last).any(|it| has_it(&it)))
        }
        None => path.ends_with(text) || path.with_extension("").ends_with(text.replace('.', "/")),
    };
    let is_config = |name: &str| ["conf", "settings"].iter().any(|part| name.to_lowercase().contains(part));
    let looks_so = class.as_ref().is_some_and(|class| is_config(class.name()))
        || path.iter().rev().take(2).any(|name| is_config(&Path::new(name).to_string_lossy()));
    let loads = |call: Code| {
        let (source, given) = (&call.source, call.item(0)?);
        let is_it = |resolution: &Resolution| match resolution {
            Resolution::Module(module) => class.is_none() && module.files.contains(&constant.source.file.path),
            other => other.symbol().is_some_and(has_it),
        };
        let is_home = class.is_none() && given.is("__name__") && *source == constant.source;
        // A factory takes its config as a parameter with a default.
        let default = cx.symbol(&given).filter(|it| it.kind() == SymbolKind::Parameter).map(|it| Code::value_of(&it));
        let is_given = |code: &Code| cx.resolver.resolve_expr(&code.source, code.callee().expr).iter().any(is_it);
        let is_sure = is_home
            || is_given(&given)
            || default.as_ref().is_some_and(is_given)
            || cx.strings(&given).iter().any(|text| is_named(text));
        (is_sure || looks_so).then_some(is_sure)
    };
    let sources = cx.holding(FAMILY, LOADERS.split(' '));
    sources.iter().flat_map(|source| Code::calls_of(source, LOADERS)).filter_map(loads).max()
}

fn extensions(cx: &Frameworks) -> BTreeSet<String> {
    let mut packages = BTreeSet::new();
    for source in cx.containing(FAMILY, "flask_") {
        let imported = source.facts.imports.iter().map(|&module| package_of(source.text.slice(module)));
        packages.extend(imported.filter(|package| package.starts_with("flask_")).map(str::to_owned));
    }
    packages
}
