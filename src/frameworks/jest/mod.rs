//! Jest and Vitest: the keys of a mock's factory, the exports of a file in `__mocks__`, and the files that set tests up.

use std::path::{Path, PathBuf};

use super::routing::exported;
use super::{Code, Framework, Frameworks, Tie};
use crate::base::model::Role;
use crate::resolve::{Decl, Resolution};
use crate::syntax::{Expr, Flags};
use crate::workspace::join;

pub(super) struct Jest;

impl Framework for Jest {
    fn family(&self) -> &'static str {
        "typescript"
    }

    fn packages(&self) -> &'static str {
        "vitest @jest"
    }

    fn ties(&self, cx: &Frameworks, symbol: &Decl) -> Vec<Tie> {
        const REASON: &str = "stands in for it in a mock";
        let mut ties = Vec::new();
        let Some(export) = std::iter::successors(Some(symbol.clone()), Decl::owner).last().filter(Decl::is_top_level)
        else {
            return ties;
        };

        for source in cx.holding(self.family(), [symbol.name()]) {
            for call in Code::calls_of(&source, "mock doMock unstable_mockModule")
                .filter(|call| call.receiver().is_some_and(|it| it.is("jest vi")))
            {
                let Some((specifier, factory)) = call.item(0).and_then(|first| first.span()).zip(call.item(1)) else {
                    continue;
                };
                let module = cx.resolver.resolve_import(&source, source.text.slice(specifier)).module();
                let offered = module.map(|module| cx.resolver.follow(module, &[export.name()])).unwrap_or_default();
                let Expr::Body(factory) = factory.expr else { continue };
                if offered.iter().filter_map(Resolution::symbol).any(|offered| cx.resolver.canonical(offered) == export)
                {
                    let objects: Vec<_> =
                        source.facts.outputs_of(factory).iter().map(|output| call.part(output.value)).collect();
                    let keys = objects
                        .iter()
                        .flat_map(Code::entries)
                        .filter(|(key, _)| export == *symbol && source.text.slice(*key) == symbol.name());
                    let keys: Vec<_> = keys.map(|(key, _)| key).collect();
                    // What the factory gives may be made deeper in it, or elsewhere in the file.
                    let others = source
                        .symbols_named(symbol.name())
                        .filter(|other| keys.is_empty() && other.def().is(Flags::MEMBER));
                    ties.extend(others.map(|other| {
                        Tie::new(&source, other.def().name, "may stand in for it in a mock").sure_if(false)
                    }));
                    ties.extend(keys.into_iter().map(|key| Tie::new(&source, key, REASON).with_role(Role::Write)));
                }
            }
            let mocked = source
                .path()
                .parent()
                .filter(|folder| folder.ends_with("__mocks__"))
                .map(|folder| folder.with_file_name(source.file.name()));
            if mocked.is_some_and(|mocked| mocked.with_extension("") == symbol.source.path().with_extension("")) {
                let Some(twin) = exported(cx, &source, symbol.name()).filter(|twin| twin.source == source) else {
                    continue;
                };
                let tokens = source.tokens_named(symbol.name()).iter().map(|&token| (token, &source.facts[token]));
                let own = tokens.filter(|(id, token)| {
                    token.span == twin.def().name || cx.symbol(&Code::token(&source, *id)).as_ref() == Some(&twin)
                });
                ties.extend(own.map(|(_, token)| Tie::new(&source, token.span, REASON).with_role(Role::Write)));
            }
        }
        ties
    }

    fn entry_point(&self, _cx: &Frameworks, symbol: &Decl) -> Option<String> {
        let is_mock = symbol.source.path().parent().is_some_and(|folder| folder.ends_with("__mocks__"));
        (is_mock && symbol.source.facts.exports.contains_key(symbol.name()))
            .then(|| "a test runner gives it in place of its namesake".to_owned())
    }

    fn anchor_of<'p>(&self, cx: &Frameworks, file: &'p Path) -> Option<&'p Path> {
        let (folder, name) = (file.parent()?, file.file_name()?);
        if folder.ends_with("__mocks__") {
            return folder.parent();
        }
        let configured = || self.sets_up(cx, file).and_then(|root| file.ancestors().find(|&above| above == root));
        cx.resolver.snapshot.file(&folder.join("__mocks__").join(name)).map(|_| folder).or_else(configured)
    }

    /// A config may be JSON, which has no grammar here, so any of its strings is taken for a path.
    fn sets_up(&self, cx: &Frameworks, file: &Path) -> Option<PathBuf> {
        let files = cx.files_holding(["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown"]);
        let configs = files.iter().filter(|config| config.name().contains("config") || config.name() == "package.json");
        cx.load(configs).iter().find_map(|config| {
            let folder = config.path().parent()?;
            let strings =
                config.text.as_str().split(['"', '\'', '`']).filter(|text| !text.contains(char::is_whitespace));
            let mut paths = strings.map(|text| join(folder, text.trim_start_matches("<rootDir>/")));
            paths.any(|path| path == file || path == file.with_extension("")).then(|| folder.to_owned())
        })
    }
}
