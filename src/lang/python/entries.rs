//! Python's scripts, the files that its tools load, and which of its packages are libraries.

use super::Python;
use crate::base::model::Span;
use crate::base::text::is_among;
use crate::lang::{EntryPoints, FileLaunch};
use crate::resolve::{Decl, Package, Resolver, Source};
use crate::syntax::{ScopeId, TokenId};

const TOOL_FILES: &str = "setup.py conf.py noxfile.py fabfile.py locustfile.py gunicorn.conf.py wsgi.py asgi.py";

impl EntryPoints for Python {
    fn launch_of(&self, source: &Source) -> Option<FileLaunch> {
        let Source { facts, text, .. } = source;
        let is_migration = !facts.bound_in(ScopeId::FILE, "down_revision").is_empty();
        let has_guard = || facts.comments_and_strings.iter().any(|(string, _)| text.slice(*string) == "__main__");
        if is_migration || is_among(TOOL_FILES, source.file.name()) {
            Some(FileLaunch::Loaded)
        } else {
            (self.is_program_of_folder(source) || has_guard()).then_some(FileLaunch::Script)
        }
    }

    fn runs_only_as_script(&self, source: &Source, offset: u32) -> bool {
        let before = source.text.as_str()[..offset as usize].lines().rev();
        let mut statements = before.filter(|line| line.starts_with(|c: char| c.is_alphabetic()));
        let is_guard =
            |line: &str| line.starts_with("if __name__ == ") && line.contains("__main__") && !line.contains(" or ");
        source.text.position(offset).column > 1 && statements.next().is_some_and(is_guard)
    }

    fn is_program_of_folder(&self, source: &Source) -> bool {
        source.file.name() == "__main__.py"
    }

    fn is_like_test(&self, symbol: &Decl) -> bool {
        let is_test = symbol.kind().is_callable() && symbol.name().starts_with("test");
        let is_loaded = || symbol.owner().map_or(symbol.source.file.name().contains("test"), |class| is_suite(&class));
        is_suite(symbol) || (is_test && is_loaded())
    }

    fn inspects_itself(&self, source: &Source) -> bool {
        let is_at_top = |&id: &TokenId| source.facts[id].scope == ScopeId::FILE;
        let has = |word| !source.tokens_named(word).is_empty();
        has("globals")
            || (has("modules") && has("__name__"))
            || ["locals", "vars", "dir"].iter().any(|word| source.tokens_named(word).iter().any(is_at_top))
    }

    /// What says nothing of how it is built is not installed by anyone.
    fn is_library(&self, resolver: &Resolver, package: &Package) -> bool {
        let read = |name| resolver.read_config(&package.root.join(name));
        let project = read("pyproject.toml").and_then(|text| text.as_str().parse::<toml::Table>().ok());
        let project = project.unwrap_or_default();
        let is_off = |tool, key| project.get("tool").and_then(|it| it.get(tool)?.get(key)?.as_bool()) == Some(false);
        let classifiers = project.get("project").and_then(|it| it.get("classifiers")?.as_array());
        let is_private =
            classifiers.into_iter().flatten().filter_map(toml::Value::as_str).any(|it| it.starts_with("Private ::"));
        let is_built = project.contains_key("build-system")
            || read("setup.py").is_some()
            || read("setup.cfg").is_some_and(|text| text.as_str().contains("[metadata]"));
        is_built && !is_private && !is_off("poetry", "package-mode") && !is_off("uv", "package")
    }

    fn is_public(&self, member: &Decl) -> bool {
        !member.name().starts_with('_')
    }

    fn enlists_heirs(&self, class: &Decl) -> bool {
        let (source, def) = (&class.source, class.def());
        let head = Span { end: def.body.unwrap_or(def.whole.end), ..def.whole };
        let has_in_head = |word| source.facts.tokens_in(head).any(|(id, _)| source.word(id) == word);
        !source.facts.member(class.id, "__init_subclass__").is_empty()
            || (has_in_head("metaclass") && !has_in_head("ABCMeta"))
    }
}

fn is_suite(class: &Decl) -> bool {
    class.name().contains("Test") && class.source.facts.members(class.id).any(|(name, _)| name.starts_with("test"))
}
