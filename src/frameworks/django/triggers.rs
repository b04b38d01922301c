//! What has Django run or read the parts of a project that no code calls.

use std::sync::Arc;

use super::{FAMILY, models, settings};
use crate::base::model::{Span, SymbolKind};
use crate::base::text::is_among;
use crate::frameworks::{Code, Frameworks, Trigger};
use crate::resolve::{Decl, Source};
use crate::syntax::TextKind;

/// The settings that bear only on how requests are served.
const FOR_REQUESTS: &str = "ROOT_URLCONF MIDDLEWARE";

pub(super) fn of_symbol(cx: &Frameworks, symbol: &Decl, is_changed: bool) -> Vec<Trigger> {
    let is_config =
        |class: &Decl| cx.ancestry(class).1.iter().any(|base| base.is("AppConfig") && base.is_from("django"));
    match symbol.kind() {
        _ if is_changed && models::is_migration(&symbol.source) => vec![Trigger::Start],
        SymbolKind::Variable if settings::is_setting(cx, symbol) && is_application(cx, &symbol.source) => {
            let trigger = if is_among(FOR_REQUESTS, symbol.name()) { Trigger::Request } else { Trigger::Start };
            Vec::from_iter(settings::outside_reader(cx, symbol).map(|_| trigger))
        }
        SymbolKind::Class if is_config(symbol) && is_application(cx, &symbol.source) => vec![Trigger::Start],
        SymbolKind::Class if symbol.name() == "Command" => of_command(cx, &symbol.source),
        SymbolKind::Field if models::is_field(cx, symbol) => {
            // A relation says what becomes of its rows when the other end is deleted.
            let target = models::target(cx, &Code::value_of(symbol));
            let applies = is_changed || target.is_none();
            symbol.owner().into_iter().chain(target).filter(|_| applies).map(Trigger::Use).collect()
        }
        SymbolKind::Function => {
            let receivers = Code::decorators(symbol).filter(|it| it.is("receiver") && it.is_from("django"));
            receivers.filter_map(|receiver| of_receiver(cx, &receiver)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn of_file(cx: &Frameworks, source: &Arc<Source>, is_changed: bool) -> Vec<Trigger> {
    let is_loaded = source.file.name() == "apps.py"
        || (is_changed && models::is_migration(source))
        || settings::is_settings_module(cx, source);
    match source.file.name() {
        _ if is_loaded && is_application(cx, source) => vec![Trigger::Start],
        "admin.py" if is_application(cx, source) => strings(cx, "admin", |source, text| {
            cx.is_test(source) && (text.contains("admin:") || text.contains("admin/"))
        }),
        _ => of_command(cx, source),
    }
}

/// Django's own source has many settings and applications, of which each test takes a few.
fn is_application(cx: &Frameworks, source: &Source) -> bool {
    cx.is_imported(FAMILY, "django") && !cx.is_own_module(source, "django")
}

/// The senders of the workspace's own signals are ties.
fn of_receiver(cx: &Frameworks, decorator: &Code) -> Option<Trigger> {
    let is_own = decorator.argument(0, "signal").and_then(|signal| cx.symbol(&signal)).is_some();
    let sender = decorator.entry("sender").and_then(|sender| models::model_named(cx, &sender));
    (!is_own).then(|| sender.map_or(Trigger::Start, Trigger::Use))
}

/// A command is run by the name of its file.
fn of_command(cx: &Frameworks, source: &Source) -> Vec<Trigger> {
    let is_command = source.path().parent().is_some_and(|folder| folder.ends_with("management/commands"));
    let Some(name) = source.file.name().strip_suffix(".py").filter(|_| is_command) else { return Vec::new() };
    strings(cx, name, |_, text| text == name || text.contains(&format!("manage.py {name}")))
}

fn strings(cx: &Frameworks, word: &str, fits: impl Fn(&Source, &str) -> bool) -> Vec<Trigger> {
    let mut found = Vec::new();
    for source in cx.holding(FAMILY, [word]) {
        let is_it =
            |&&(span, kind): &&(Span, TextKind)| kind == TextKind::String && fits(&source, source.text.slice(span));
        let strings = source.facts.comments_and_strings.iter().filter(is_it);
        found.extend(strings.map(|&(span, _)| Trigger::At(Arc::clone(&source), span)));
    }
    found
}
