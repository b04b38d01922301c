//! Settings, which are read through an object that computes its attributes.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::FAMILY;
use super::models::model_named;
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{is_among, is_word_char};
use crate::frameworks::code::{package_of, tail};
use crate::frameworks::templates::BRACES;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::{Decl, Source};
use crate::syntax::{Expr, Form, TextKind};
use crate::workspace::is_test_path;

/// Django's own settings start with one of these words.
const OWN: &str = "ABSOLUTE ADMINS ALLOWED APPEND ASGI AUTH AUTHENTICATION CACHE CACHES CSRF DATA DATABASE DATABASES DATE \
    DATETIME DEBUG DECIMAL DEFAULT DISALLOWED EMAIL FILE FIRST FIXTURE FORCE FORM FORMAT IGNORABLE INSTALLED INTERNAL LANGUAGE \
    LANGUAGES LOCALE LOGGING LOGIN LOGOUT MANAGERS MEDIA MESSAGE MIDDLEWARE MIGRATION MONTH NUMBER PASSWORD PREPEND ROOT SECRET \
    SECURE SERVER SESSION SHORT SIGNING SILENCED SITE STATIC STATICFILES STORAGES TASKS TEMPLATES TEST THOUSAND TIME USE WSGI X YEAR";

/// What the settings of much used packages start with, for which it is not enough that the application reads them.
const OF_PACKAGES: [(&str, &str); 14] = [
    ("allauth", "ACCOUNT_ SOCIALACCOUNT_"),
    ("anymail", "ANYMAIL"),
    ("celery", "CELERY_ BROKER_"),
    ("channels", "CHANNEL_"),
    ("corsheaders", "CORS_"),
    ("crispy_forms", "CRISPY_"),
    ("djstripe", "STRIPE_ DJSTRIPE_"),
    ("huey", "HUEY"),
    ("mozilla_django_oidc", "OIDC_"),
    ("rest_framework", "REST_FRAMEWORK"),
    ("rest_framework_simplejwt", "SIMPLE_JWT"),
    ("social_django", "SOCIAL_AUTH_"),
    ("storages", "AWS_ GS_ AZURE_"),
    ("wagtail", "WAGTAIL"),
];
const OVERRIDERS: &str = "override_settings modify_settings settings configure";

pub(super) fn is_setting(cx: &Frameworks, symbol: &Decl) -> bool {
    symbol.kind() == SymbolKind::Variable
        && symbol.is_top_level()
        && !symbol.name().contains(char::is_lowercase)
        && (is_settings_module(cx, &symbol.source) || is_part_of_settings(cx, &symbol.source))
}

/// Whether a settings module beside it takes all its names.
fn is_part_of_settings(cx: &Frameworks, source: &Source) -> bool {
    let Some(settings) = cx.resolver.source_at(&source.path().with_file_name("settings.py")) else { return false };
    let modules = settings.facts.stars.iter().filter_map(|(_, star)| Code::new(&settings, *star).span());
    let mut modules =
        modules.filter_map(|name| cx.resolver.resolve_import(&settings, settings.text.slice(name)).module());
    modules.any(|module| module.files.contains(&source.file.path))
}

/// One with such a name or in such a folder where Django is used, or the one that `DJANGO_SETTINGS_MODULE` names.
pub(super) fn is_settings_module(cx: &Frameworks, source: &Source) -> bool {
    let module = source.path().with_extension("");
    let is_named_so = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("settings"));
    if is_named_so(&module) || module.parent().is_some_and(is_named_so) {
        return !cx.files_holding(["django"]).is_empty();
    }
    let dotted: Vec<_> = module.iter().rev().take(2).map(|name| name.to_string_lossy()).collect();
    let dotted = format!("{}.{}", dotted.last().map_or("", |name| name), dotted[0]);
    let names_it = |line: &str| line.contains("DJANGO_SETTINGS_MODULE") && line.contains(&dotted);
    let files = cx.files_holding(["DJANGO_SETTINGS_MODULE"]);
    files.iter().filter_map(|file| cx.resolver.snapshot.read(file).ok()).any(|text| text.as_str().lines().any(names_it))
}

/// Its definitions in all the settings modules.
pub(super) fn named(cx: &Frameworks, name: &str) -> Vec<Decl> {
    let sources = cx.holding(FAMILY, [name]);
    sources.iter().flat_map(|source| source.symbols_named(name)).filter(|symbol| is_setting(cx, symbol)).collect()
}

fn is_settings(code: &Code) -> bool {
    let is_fixture = || {
        code.is("settings") && code.origin().is_none() && code.receiver().is_none() && is_test_path(code.source.path())
    };
    code.origin().as_deref() == Some("django.conf.settings") || is_fixture()
}

pub(super) fn strings(cx: &Frameworks, read: &Code) -> Option<Vec<String>> {
    read.receiver().filter(|receiver| !read.is_call() && is_settings(receiver))?;
    let values = named(cx, read.name())
        .into_iter()
        .map(|setting| Code::value_of(&setting))
        .filter(|value| value.receiver().is_none_or(|it| !is_settings(&it)));
    Some(values.flat_map(|value| cx.strings(&value)).collect::<Vec<_>>()).filter(|strings| !strings.is_empty())
}

pub(super) fn uses(cx: &Frameworks, setting: &Decl) -> Vec<Tie> {
    let (name, mut ties) = (setting.name(), Vec::new());
    for source in cx.holding(FAMILY, [name]) {
        let is_other_module = source != setting.source && is_settings_module(cx, &source);
        for token in source.tokens_named(name).iter().map(|&token| &source.facts[token]) {
            let (reason, role) = match token.form {
                Form::Member(receiver) if is_settings(&Code::new(&source, receiver)) => {
                    ("reads the setting", token.role)
                }
                Form::Keyword(callee) if Code::new(&source, callee).is(OVERRIDERS) => {
                    ("overrides the setting", Role::Write)
                }
                Form::Name if is_other_module => {
                    ("other settings have it too", if token.def.is_some() { Role::Write } else { token.role })
                }
                _ => continue,
            };
            ties.push(Tie::new(&source, token.span, reason).with_role(role));
        }
        let named = Code::calls_of(&source, "getattr hasattr setattr delattr object")
            .filter(|call| call.item(0).as_ref().is_some_and(is_settings));
        let named = named.filter_map(|call| call.item(1)).filter(|given| given.string() == Some(name));
        ties.extend(named.filter_map(|given| {
            if let Expr::String(span) = given.expr { Some(Tie::new(&source, span, "reads the setting")) } else { None }
        }));
    }
    let shown = cx.in_tags(name, BRACES).into_iter().filter(|word| word.receiver().is_some());
    ties.extend(shown.map(|word| word.tie("a template may be given the settings").sure_if(false)));
    ties
}

/// Whether a string is in a setting, as those of `MIDDLEWARE` are, or in what overrides one.
pub(super) fn holds(cx: &Frameworks, source: &Arc<Source>, string: Span) -> bool {
    let mut overrides = Code::calls_of(source, OVERRIDERS);
    overrides.any(|call| call.span().is_some_and(|call| call.covers(string))) || is_settings_module(cx, source)
}

/// The model of `request.user`, if it is the workspace's.
pub(super) fn user_model(cx: &Frameworks) -> Option<Decl> {
    named(cx, "AUTH_USER_MODEL").iter().find_map(|setting| model_named(cx, &Code::value_of(setting)))
}

/// That model goes by the label of its application.
pub(super) fn as_user_model(cx: &Frameworks, model: &Decl) -> Vec<Tie> {
    let tie = |setting: Decl| {
        let value = Code::value_of(&setting);
        let (label, name) = value.string()?.rsplit_once('.')?;
        let is_it = name == model.name() && model.source.path().iter().any(|folder| folder == label);
        let span = tail(value.span().filter(|_| is_it)?, name.len());
        Some(Tie::new(&setting.source, span, "a setting names it for Django to load"))
    };
    named(cx, "AUTH_USER_MODEL").into_iter().filter_map(tie).collect()
}

/// A setting that no code of the application reads is there for a package.
pub(super) fn outside_reader(cx: &Frameworks, setting: &Decl) -> Option<String> {
    if is_among(OWN, setting.name().split('_').next()?) {
        return Some("Django may read a setting of this name".to_owned());
    }
    let is_of = |prefixes: &str| prefixes.split(' ').any(|prefix| setting.name().starts_with(prefix));
    if let Some((package, _)) =
        OF_PACKAGES.iter().find(|(it, prefixes)| is_of(prefixes) && !cx.files_holding([it]).is_empty())
    {
        return Some(format!("{package} may read a setting of this name"));
    }
    // One that other settings are made of is the application's own if others of its prefix are.
    let is_ingredient = || {
        let mut names = setting.source.tokens_named(setting.name()).iter().map(|&name| &setting.source.facts[name]);
        names.any(|name| name.def.is_none() && name.role == Role::Read)
    };
    let has_own_prefix = || {
        let prefix = setting.name().split_inclusive('_').next().unwrap_or_default();
        let others = setting.source.symbols().filter(|other| other.is_top_level() && other.name().starts_with(prefix));
        others.filter(|other| is_read_by_application(cx, other)).nth(1).is_some()
    };
    let is_own = is_read_by_application(cx, setting) || (is_ingredient() && has_own_prefix());
    if !is_own {
        return Some("the application does not read this setting, so a package may".to_owned());
    }
    cx.extension_reading(setting, &extensions(cx)).map(|package| format!("{package} may read a setting of this name"))
}

/// The packages that the settings have Django load, as applications, middleware or backends.
fn extensions(cx: &Frameworks) -> BTreeSet<String> {
    let mut packages = BTreeSet::new();
    for source in cx.holding(FAMILY, ["INSTALLED_APPS", "MIDDLEWARE"]).iter().filter(|source| !cx.is_test(source)) {
        let lists = Vec::from_iter(source.symbols().filter(|list| list.name().ends_with("APPS")));
        let is_application = |path: Span| {
            lists.iter().any(|list| list.def().whole.covers(path))
                || source.text.slice(source.text.line_around(path.start)).contains("APPS")
        };
        let strings = source.facts.comments_and_strings.iter().filter(|(_, kind)| *kind == TextKind::String);
        let is_class = |path: &str| path.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_uppercase));
        let paths = strings.filter(|(path, _)| is_application(*path) || is_class(source.text.slice(*path)));
        let paths = paths.map(|(path, _)| source.text.slice(*path));
        let paths = paths.filter(|path| path.chars().all(|c| is_word_char(c) || c == '.'));
        let is_package = |name: &&str| !name.is_empty() && *name != "django" && !name.contains(char::is_uppercase);
        packages.extend(paths.map(package_of).filter(is_package).map(str::to_owned));
    }
    packages
}

fn is_read_by_application(cx: &Frameworks, setting: &Decl) -> bool {
    let reads = |tie: &Tie| tie.role == Role::Read && !cx.is_test(&tie.source) && !is_settings_module(cx, &tie.source);
    uses(cx, setting).iter().any(reads)
}
