//! What runtimes and frameworks call by themselves.

use std::sync::Arc;

use super::{EcmaScript, decorators, keys};
use crate::base::model::{Role, Span};
use crate::base::text::{is_among, is_word_char};
use crate::lang::uses::precedes_unnumbered;
use crate::lang::{DefinitionSite, Language, Uses, ValueRules, Wrapping};
use crate::resolve::{Decl, Source};
use crate::syntax::{Flags, Token, TokenMarks};

/// Methods that the language, the browser or a common framework calls on any object that has them.
const PROTOCOL_METHODS: &str = "toString valueOf toJSON then handleEvent connectedCallback disconnectedCallback \
    attributeChangedCallback adoptedCallback componentDidMount componentDidUpdate componentWillUnmount \
    componentDidCatch shouldComponentUpdate getDerivedStateFromProps getDerivedStateFromError";

/// All that Node's `EventEmitter` has, on itself and on an instance.
const EMITTER_MEMBERS: &str = "_events _eventsCount _maxListeners addAbortListener addListener captureRejections \
    captureRejectionSymbol defaultMaxListeners domain emit errorMonitor eventNames getEventListeners getMaxListeners init \
    listenerCount listeners off on once prependListener prependOnceListener rawListeners removeAllListeners \
    removeListener setMaxListeners";

/// Stems of the files whose exports a framework picks up by convention.
const CONVENTIONAL_FILES: &str =
    "page layout route loading error not-found template middleware instrumentation hooks _app _document";

impl Uses for EcmaScript {
    fn value_rules(&self) -> Option<&'static ValueRules> {
        Some(&super::values::VALUES)
    }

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

    fn wrapping(&self, decorator: &Decl, has_options: bool, method: &Decl) -> Option<Wrapping> {
        decorators::wrapping(decorator, has_options).filter(|_| method.def().is(Flags::MEMBER))
    }

    fn base_lacks(&self, base: &str, member: &str) -> bool {
        base == "EventEmitter" && !is_among(EMITTER_MEMBERS, member)
    }

    /// A script for both Node and the browser exports only once it has found that it can.
    fn may_be_script(&self, source: &Source) -> bool {
        let text = source.text.as_str();
        let has_line = |starts: &[&str]| text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
        let is_guarded = || {
            ["typeof module", "typeof exports"].iter().any(|test| text.contains(test))
                || !has_line(&["module.exports", "exports"])
        };
        !source.tokens_named("exports").is_empty()
            && !source.language.is_some_and(Language::is_component)
            && !has_line(&["export ", "import "])
            && is_guarded()
    }

    fn is_key_of_type(&self, member: &Token) -> bool {
        member.role == Role::Type && member.marks.contains(TokenMarks::IS_QUOTED)
    }

    /// As in `new Map<number, Order>()` and `row as Order`.
    fn types_a_value(&self, source: &Source, name: &Token) -> bool {
        let (before, after) = source.text.as_str().split_at(name.span.range().start);
        let rest = after.trim_start_matches(|c| is_word_char(c) || " []|,.<>".contains(c));
        let is_argument = rest.starts_with('(') && after[..after.len() - rest.len()].ends_with('>');
        name.role == Role::Type && (is_argument || before.ends_with(" as "))
    }

    fn is_on_path(&self, member: &Token) -> bool {
        self.is_key_of_type(member)
    }

    fn may_be_key(&self, source: &Source, string: Span, naming: &dyn Fn(&str) -> Vec<Arc<Source>>) -> bool {
        keys::may_be_key(source, string, naming, 0)
    }

    fn is_counted_from(&self, constant: &Decl) -> bool {
        precedes_unnumbered(constant)
    }
}
