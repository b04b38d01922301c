//! pytest: fixtures, which parameters and strings ask for by name, and the parameters that `parametrize` fills.

use std::path::Path;
use std::sync::Arc;

use super::code::pieces;
use super::strings::may_be;
use super::{Code, Contract, Framework, Frameworks, PathUse, Tie};
use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Words, is_among};
use crate::lang::{Fixture, Testing};
use crate::resolve::{Decl, Source};
use crate::syntax::Flags;

pub(super) struct Pytest;

const CONFIGS: &str = "pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini";

impl Framework for Pytest {
    fn family(&self) -> &'static str {
        "python"
    }

    fn packages(&self) -> &'static str {
        "pytest"
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        if symbol.kind() == SymbolKind::Parameter {
            return parametrized(symbol);
        }
        let Some((testing, Fixture { name, .. })) = fixture(symbol) else { return Vec::new() };
        let (sources, mut ties) = (cx.holding(self.family(), [&name]), Vec::new());
        let is_rival = |other: Decl| other != *symbol && fixture(&other).is_some_and(|(_, other)| other.name == name);
        let is_for_all = is_in_plugin(symbol)
            && testing.set_up(cx.resolver, symbol.source.path()).is_some()
            && !sources.iter().flat_map(Source::symbols).any(is_rival);
        for source in sources {
            for parameter in source
                .symbols()
                .filter(|parameter| parameter.kind() == SymbolKind::Parameter && parameter.name() == name)
            {
                let Some(function) = parameter.parent().filter(|function| is_injected(function, &parameter)) else {
                    continue;
                };
                // A plugin's fixture can be asked for anywhere.
                let given = testing.fixture_for(cx.resolver, &function, &name);
                if given.as_ref().is_none_or(|given| given == symbol) && (given.is_some() || is_in_plugin(symbol)) {
                    ties.extend(occurrences(&parameter).map(|tie| tie.sure_if(given.is_some() || is_for_all)));
                }
            }
            let named = Code::calls_of(&source, "usefixtures getfixturevalue lazy_fixture")
                .flat_map(|call| Vec::from_iter(call.items()));
            let named =
                named.filter(|argument| argument.string() == Some(&name)).filter_map(|argument| argument.span());
            let is_in_reach = is_for_all
                || source == symbol.source
                || (symbol.source.file.name() == "conftest.py"
                    && symbol.source.path().parent().is_some_and(|folder| source.path().starts_with(folder)));
            ties.extend(named.filter(|_| is_in_reach || is_in_plugin(symbol)).map(|span| {
                Tie::new(&source, span, "asks for the fixture").with_role(Role::Call).sure_if(is_in_reach)
            }));
            let filled = Code::calls_of(&source, "parametrize").filter_map(|mark| mark.argument(0, "argnames"));
            let filled = filled.flat_map(|names| names.strings_within()).flat_map(|list| pieces(&source, list, ","));
            let overrides = filled.filter(|(_, own)| *own == name && (is_in_reach || is_in_plugin(symbol)));
            ties.extend(
                overrides.map(|(span, _)| Tie::new(&source, span, "`parametrize` may take its place").sure_if(false)),
            );
        }
        for (argument, _) in computed_requests(cx, symbol, &name) {
            let tie =
                |span| Tie::new(&argument.source, span, "may ask for the fixture").with_role(Role::Call).sure_if(false);
            ties.extend(argument.span().map(|span| tie(span).kept()));
            let spelled = cx.ends(&argument).into_iter().filter(|end| end.string() == Some(&name));
            ties.extend(spelled.filter_map(|end| Some(Tie { source: Arc::clone(&end.source), ..tie(end.span()?) })));
        }
        for config in cx.load(cx.files_holding(["usefixtures"]).iter().filter(|file| is_among(CONFIGS, file.name()))) {
            let words = Vec::from_iter(Words::new([&name]).find(config.text.as_str().as_bytes()));
            ties.extend(
                words.into_iter().map(|span| Tie::new(&config, span, "all tests may ask for it").sure_if(false)),
            );
        }
        ties.into_iter().map(|tie| if name == symbol.name() { tie } else { tie.kept() }).collect()
    }

    /// One that takes the place of a plugin's is asked for by that plugin, which only a fixture with no asker shows.
    fn accounts_for(&self, cx: &Frameworks, symbol: &Decl) -> bool {
        let is_spelled = |name: &str| computed_requests(cx, symbol, name).iter().all(|(_, is_spelled)| *is_spelled);
        fixture(symbol).is_some_and(|(_, fixture)| !fixture.is_automatic && is_spelled(&fixture.name))
            && !self.ties(cx, symbol).is_empty()
    }

    fn values(&self, cx: &Frameworks, code: &Code) -> Option<Vec<Code>> {
        let is_in_test = code.expr.token().is_some() && is_test_file(&code.source);
        let parameter = is_in_test.then(|| cx.symbol(code))?.filter(|symbol| symbol.kind() == SymbolKind::Parameter)?;
        let (mark, names) =
            marks(&parameter).into_iter().find(|(_, names)| names.iter().any(|&name| is_name(&parameter, name)))?;
        let position = names.iter().position(|&name| is_name(&parameter, name))?;
        let value = |case: Code| if names.len() > 1 || case.is("param") { case.item(position) } else { Some(case) };
        let values = cx.elements(&mark.argument(1, "argvalues")?).into_iter().filter_map(value);
        Some(Vec::from_iter(values)).filter(|values| !values.is_empty())
    }

    fn path_use(&self, _cx: &Frameworks, source: &Arc<Source>, string: Span) -> Option<PathUse> {
        source.symbols_named("pytest_plugins").any(|list| list.def().whole.covers(string)).then_some(PathUse::Load)
    }

    fn anchor_of<'p>(&self, _cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        file.parent().filter(|_| file.ends_with("conftest.py"))
    }

    /// A test gets a fixture from its own file, from a `conftest.py` above it, or from a plugin.
    fn binds_to_file(&self, cx: &Frameworks, symbol: &Decl, to: &Path) -> Option<String> {
        let reach = |file: &Path| match self.anchor_of(cx, file) {
            Some(folder) => Some(folder.to_owned()),
            None => Some(symbol.language().testing?.set_up(cx.resolver, file)?.folder),
        };
        let from = symbol.source.path();
        let is_found = fixture(symbol).is_some() || symbol.name().starts_with("pytest_");
        let old = is_found.then(|| reach(from).or_else(|| is_test_file(&symbol.source).then(|| from.to_owned())))??;
        (!reach(to).is_some_and(|new| old.starts_with(new))).then(|| {
            format!(
                "pytest finds `{}` by its file, and would not look in the new one for the same tests",
                symbol.name()
            )
        })
    }

    fn contracts(&self, cx: &Frameworks, symbol: &Decl, _new: &str) -> Vec<Contract> {
        let (name, function) = (symbol.name(), symbol.parent().filter(|_| symbol.kind() == SymbolKind::Parameter));
        let is_overridden = || {
            let sources = cx.holding(self.family(), [name]);
            let mut namesakes = sources.iter().flat_map(Source::symbols).filter(|other| other.name() == name);
            namesakes.any(|other| {
                other.kind() == SymbolKind::Parameter && other.parent().is_some_and(|function| function.name() == name)
            })
        };
        let why = match function {
            Some(test) if is_injected(&test, symbol) => {
                format!("pytest gives `{name}` the fixture of that name; rename the fixture instead")
            }
            Some(hook) if hook.name().starts_with("pytest_") => format!("pytest gives a hook `{name}` by that name"),
            None if fixture(symbol).is_some() && is_overridden() => {
                format!("one fixture `{name}` extends another, so both have to keep one name")
            }
            _ => return Vec::new(),
        };
        vec![Contract::Breaks(why)]
    }
}

fn fixture(symbol: &Decl) -> Option<(&'static dyn Testing, Fixture)> {
    let testing = symbol.language().testing?;
    Some((testing, testing.fixture(symbol)?))
}

/// The arguments of `getfixturevalue` that are no strings and can be `name`, and whether only whole strings make them.
fn computed_requests(cx: &Frameworks, fixture: &Decl, name: &str) -> Vec<(Code, bool)> {
    let sources = cx.holding("python", ["getfixturevalue"]);
    let sources = sources.iter().filter(|source| **source == fixture.source || !is_test_file(&fixture.source));
    let given = sources.flat_map(|source| Code::calls_of(source, "getfixturevalue")).filter_map(|call| call.item(0));
    let fitting = given.filter(|it| it.string().is_none() && cx.strings(it).iter().any(|built| may_be(built, name)));
    let with_spelling = |argument: Code| {
        let ends = cx.ends(&argument);
        (argument, !ends.is_empty() && ends.iter().all(|end| end.string().is_some()))
    };
    fitting.map(with_spelling).collect()
}

fn is_test_file(source: &Source) -> bool {
    source.file.name().starts_with("test") || source.file.name().ends_with("_test.py")
}

fn is_in_plugin(fixture: &Decl) -> bool {
    fixture.source.file.name() != "conftest.py" && !is_test_file(&fixture.source)
}

/// Whether pytest fills a parameter with a fixture. `patch` fills others, and `unittest` none.
fn is_injected(function: &Decl, parameter: &Decl) -> bool {
    let is_in_test_case = function.owner().is_some_and(|class| !class.name().starts_with("Test"));
    let is_test = function.name().starts_with("test")
        && !function.is_local()
        && is_test_file(&function.source)
        && !is_in_test_case;
    let is_patched = function.decorator("patch object given").is_some() && parameter.name().contains("mock");
    (is_test || fixture(function).is_some())
        && !is_patched
        && !parameter.def().is(Flags::RECEIVER)
        && parametrized(parameter).is_empty()
}

/// The parameter itself, and its uses in the body.
fn occurrences(parameter: &Decl) -> impl Iterator<Item = Tie> {
    let (source, facts): (&Arc<Source>, _) = (&parameter.source, &parameter.source.facts);
    source.tokens_named(parameter.name()).iter().map(|&token| &facts[token]).filter_map(move |token| {
        if token.span == parameter.def().name {
            return Some(Tie::new(source, token.span, "asks for the fixture").with_role(Role::Call));
        }
        let is_it = token.form == crate::syntax::Form::Name
            && facts.lookup(token, parameter.name()).iter().any(|&def| facts[def].symbol == parameter.id);
        is_it.then(|| Tie::new(source, token.span, "is the fixture's value").with_role(Role::Type))
    })
}

/// The `parametrize` marks that apply to a parameter's function, each with the names that it fills.
fn marks(parameter: &Decl) -> Vec<(Code, Vec<Span>)> {
    let function = parameter.parent();
    let marked = function.iter().filter_map(Decl::owner).chain(function.clone());
    let marks =
        marked.flat_map(|marked| Vec::from_iter(Code::decorators(&marked))).filter(|mark| mark.is("parametrize"));
    let with_names = |mark: Code| {
        let lists = mark.argument(0, "argnames")?.strings_within();
        let names = lists.into_iter().flat_map(|list| pieces(&parameter.source, list, ",")).map(|(span, _)| span);
        Some((mark, names.collect()))
    };
    marks.filter_map(with_names).collect()
}

fn is_name(parameter: &Decl, span: Span) -> bool {
    parameter.source.text.slice(span) == parameter.name()
}

fn parametrized(parameter: &Decl) -> Vec<Tie> {
    let names = marks(parameter).into_iter().flat_map(|(_, names)| names).filter(|&name| is_name(parameter, name));
    names.map(|span| Tie::new(&parameter.source, span, "`parametrize` fills it").with_role(Role::Write)).collect()
}
