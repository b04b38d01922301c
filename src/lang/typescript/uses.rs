//! What runtimes and frameworks call by themselves.

use super::EcmaScript;
use crate::base::text::is_among;
use crate::lang::{DefinitionSite, Uses};
use crate::syntax::Flags;

/// Methods that the language, the browser or a common framework calls on any object that has them.
const PROTOCOL_METHODS: &str = "toString valueOf toJSON then handleEvent connectedCallback disconnectedCallback \
    attributeChangedCallback adoptedCallback componentDidMount componentDidUpdate componentWillUnmount \
    componentDidCatch shouldComponentUpdate getDerivedStateFromProps getDerivedStateFromError";

/// Stems of the files whose exports a framework picks up by convention.
const CONVENTIONAL_FILES: &str =
    "page layout route loading error not-found template middleware instrumentation hooks _app _document";

impl Uses for EcmaScript {
    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        let DefinitionSite { name, def, .. } = *site;
        let file = site.file_name();
        let stem = file.split('.').next()?;
        let routed = stem.starts_with('+')
            || is_among(CONVENTIONAL_FILES, stem)
            || site.is_under(&["pages", "routes", "api", "functions"]);
        let is_hook = |export: &&str| {
            let hooks = "default load actions loader action handle handleError handleFetch handler middleware meta links config metadata \
            generateMetadata generateStaticParams getServerSideProps getStaticProps getStaticPaths GET POST PUT PATCH DELETE HEAD OPTIONS";
            stem.starts_with('+') || is_among(hooks, export)
        };
        let is_angular_hook = ["ngOn", "ngAfter", "ngDoCheck"].iter().any(|prefix| name.starts_with(prefix));

        if let Some(decorator) = site.decorators.first() {
            Some(format!("its decorator `@{decorator}` may register it to be called"))
        } else if def.is(Flags::MEMBER) && (is_angular_hook || is_among(PROTOCOL_METHODS, name)) {
            Some("the runtime or a framework calls methods of this name".to_owned())
        } else if site.owner_decorators.iter().any(|it| matches!(*it, "Component" | "Directive")) {
            Some("its component's template may use it".to_owned())
        } else if def.is(Flags::INNER) && !def.is(Flags::DEFAULT) {
            Some("it is passed on as a value where it is defined".to_owned())
        } else if routed && site.exported_as.iter().any(is_hook) {
            Some(format!("a framework picks up this export of `{file}` by convention"))
        } else {
            let is_loaded = file.contains(".config.") || file.contains(".stories.");
            (is_loaded && !site.exported_as.is_empty()).then(|| format!("a tool loads the exports of `{file}`"))
        }
    }
}
