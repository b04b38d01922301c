//! Reads a symbol as a module and the names within it, whatever its indexer's habits.

use super::symbol::{Descriptor, ScipSymbol, Suffix};
use crate::base::text::stable_hash;
use crate::lang::{self, IndexerHabits, Indexing, Language, SymbolHome};

impl ScipSymbol<'_> {
    /// That of the language whose indexer wrote it.
    pub fn indexing(&self) -> Option<&'static dyn Indexing> {
        lang::indexers().iter().copied().find(|indexing| indexing.habits().manager == self.manager)
    }

    pub fn has_habit(&self, has_habit: fn(&IndexerHabits) -> bool) -> bool {
        self.indexing().is_some_and(|indexing| has_habit(indexing.habits()))
    }

    pub fn spells_built_file(&self) -> bool {
        self.has_habit(|habits| habits.home == SymbolHome::BuiltFile)
    }

    /// The same for one symbol in every index, whichever version of its package they saw.
    pub fn key(&self) -> u64 {
        self.key_of(&self.descriptors)
    }

    /// The key of the top-level definition that it is, or that it is a member of.
    pub fn head_key(&self) -> u64 {
        self.key_of(&self.descriptors[..self.descriptors.len().min(self.module_length() + 1)])
    }

    fn key_of(&self, descriptors: &[Descriptor]) -> u64 {
        let is_mixed = self.has_habit(|habits| habits.mixes_methods_and_terms);
        let mut key = Vec::from(if self.has_habit(|habits| habits.mistakes_packages) { "" } else { self.package });
        for Descriptor { name, suffix, overload } in descriptors {
            let suffix = if is_mixed && *suffix == Suffix::Method { Suffix::Term } else { *suffix };
            key.push(suffix as u8);
            key.extend(name.bytes().chain(overload.bytes()));
        }
        stable_hash(&key)
    }

    pub fn version(&self) -> Option<&str> {
        Some(self.version).filter(|version| !matches!(*version, "" | "." | "HEAD"))
    }

    pub fn is_standard(&self) -> bool {
        lang::indexers().iter().any(|indexing| indexing.habits().standard.contains(&self.package))
    }

    /// The parts of the path of its file, module or package.
    pub fn module(&self) -> Vec<&str> {
        self.descriptors[..self.module_length()].iter().map(|it| &*it.name).collect()
    }

    fn module_length(&self) -> usize {
        let namespaces = self.descriptors.iter().take_while(|it| it.suffix == Suffix::Namespace);
        let spells_file = self.spells_built_file();
        let is_file = |it: &Descriptor| spells_file && Language::from_path((*it.name).as_ref()).is_some();
        namespaces.clone().position(is_file).map_or_else(|| namespaces.count(), |file| file + 1)
    }

    /// Its names within its module as the source spells them, outermost first. Empty for a module.
    pub fn names(&self) -> Vec<&str> {
        let mut own = &self.descriptors[self.module_length()..];
        let mut names = Vec::new();
        if let Some((owner, _)) = self.implementation() {
            names.push(owner);
            own = &own[1 + own[1..].iter().take_while(|it| it.suffix == Suffix::TypeParameter).count()..];
        }
        for Descriptor { name, suffix, .. } in own {
            match (suffix, &**name) {
                (Suffix::Meta, name) if lang::stands_for_folder(name) && !self.spells_built_file() => {}
                (Suffix::Meta, name) if name.starts_with("typeLiteral") => {}
                // scip-typescript numbers the keys of object literals.
                (Suffix::Meta, name) => names.push(name.trim_end_matches(|c: char| c.is_ascii_digit())),
                (_, "<constructor>") => names.push("constructor"),
                (_, "<init>") => names.extend(names.last().copied()),
                (_, name) => {
                    names.push(name.trim_start_matches("<get>").trim_start_matches("<set>").trim_start_matches("r#"));
                }
            }
        }
        names
    }

    /// The word that stands for it in the source. A constructor goes by the name of its class.
    pub fn spelling(&self) -> Option<&str> {
        let names = self.names();
        let name = names.iter().rev().nth(usize::from(self.is_constructor()))?;
        Some(without_number(name))
    }

    pub fn is_constructor(&self) -> bool {
        matches!(&*self.last().name, "<constructor>" | "<init>")
    }

    pub fn last(&self) -> &Descriptor<'_> {
        &self.descriptors[self.descriptors.len() - 1]
    }

    /// For an item in an `impl` block, the bare names of the type and of the trait.
    pub fn implementation(&self) -> Option<(&str, Option<&str>)> {
        let [block, rest @ ..] = &self.descriptors[self.module_length()..] else { return None };
        let mut types = rest.iter().take_while(|it| it.suffix == Suffix::TypeParameter).map(|it| {
            let head = it.name.split('<').next().unwrap_or_default();
            head.rsplit([' ', '&', ':']).next().unwrap_or(head)
        });
        (block.name == "impl" && self.has_habit(|habits| habits.names_impl_blocks))
            .then(|| Some((types.next()?, types.next())))?
    }
}

/// A bundler tells namesakes apart as `parse` and `parse$1`.
pub fn without_number(name: &str) -> &str {
    name.rsplit_once('$').filter(|(_, number)| number.parse::<u16>().is_ok()).map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(symbol: &str, expected: &str) {
        let read = |it: ScipSymbol| format!("{}: {}", it.module().join("/"), it.names().join("."));
        assert_eq!(ScipSymbol::parse(symbol).map_or("malformed".to_owned(), read), expected);
    }

    #[test]
    fn each_indexer_s_names_read_as_the_source_spells_them() {
        check("s npm a 1 dist/`a.d.ts`/Client#`<get>ready`().", "dist/a.d.ts: Client.ready");
        check("s npm a 1 src/`a.ts`/Config#typeLiteral10:url.", "src/a.ts: Config.url");
        check("s npm a 1 `a.ts`/shapes/Circle#`<constructor>`().(r)", "a.ts: shapes.Circle.constructor.r");
        check("s python a 1 `a.b`/__init__:", "a.b: ");
        check("s cargo a 1 client/impl#[`&'a Request<T>`][Send]send().", "client: Request.send");
        check("s maven a  b 1 com/acme/Client#`<init>`(+1).", "com/acme: Client.Client");
        check("s npm a 1 `a``b`.", ": a`b");
    }

    #[test]
    fn malformed_and_local_symbols_are_not_read() {
        for symbol in ["", "local 1", "s npm a 1 ", "s npm a 1 `open", "s npm a 1 f(", "s npm a 1 f", "s npm a 1 fé?"]
        {
            check(symbol, "malformed");
        }
    }

    #[test]
    fn a_key_leaves_out_the_version_and_nothing_else() {
        let key = |symbol| ScipSymbol::parse(symbol).unwrap().key();
        assert_eq!(key("s cargo a 1.0 m/f()."), key("s cargo a 2.0 m/f()."));
        assert_ne!(key("s cargo a 1.0 m/f()."), key("s cargo b 1.0 m/f()."));
        assert_ne!(key("s maven a 1 A#f()."), key("s maven a 1 A#f(+1)."));
    }
}
