//! The grammar of SCIP symbols. The `scip` crate has a parser too, which is too slow to run on every symbol
//! of an import.

use std::borrow::Cow;

/// A symbol that means the same in every document. A field that the indexer left out is `.`.
#[derive(Debug, Clone, PartialEq)]
pub struct ScipSymbol<'a> {
    pub manager: &'a str,
    pub package: &'a str,
    pub version: &'a str,
    /// Outermost first, and never empty.
    pub descriptors: Vec<Descriptor<'a>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Descriptor<'a> {
    pub name: Cow<'a, str>,
    pub suffix: Suffix,
    /// What tells a method's overloads apart.
    pub overload: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Suffix {
    Namespace,
    Type,
    Term,
    Method,
    TypeParameter,
    Parameter,
    Meta,
    Macro,
}

pub fn is_local(symbol: &str) -> bool {
    symbol.starts_with("local ")
}

impl<'a> ScipSymbol<'a> {
    /// Nothing, for a local symbol or a malformed one.
    pub fn parse(text: &'a str) -> Option<ScipSymbol<'a>> {
        let mut rest = Some(text).filter(|text| !is_local(text))?;
        let [_scheme, manager, package, version] =
            [field(&mut rest)?, field(&mut rest)?, field(&mut rest)?, field(&mut rest)?];
        let mut descriptors = Vec::new();
        while !rest.is_empty() {
            descriptors.push(descriptor(&mut rest)?);
        }
        (!descriptors.is_empty()).then_some(ScipSymbol { manager, package, version, descriptors })
    }
}

/// A field ends at a space that is not doubled.
fn field<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let mut end = rest.find(' ')?;
    while rest[end..].starts_with("  ") {
        end += 2 + rest[end + 2..].find(' ')?;
    }
    let field = &rest[..end];
    *rest = &rest[end + 1..];
    Some(field)
}

fn descriptor<'a>(rest: &mut &'a str) -> Option<Descriptor<'a>> {
    for (open, close, suffix) in [('[', ']', Suffix::TypeParameter), ('(', ')', Suffix::Parameter)] {
        if let Some(inside) = rest.strip_prefix(open) {
            *rest = inside;
            let name = name(rest)?;
            *rest = rest.strip_prefix(close)?;
            return Some(Descriptor { name, suffix, overload: "" });
        }
    }
    let name = name(rest)?;
    let (mark, after) = rest.split_at_checked(1)?;
    let (suffix, overload, after) = match mark {
        "/" => (Suffix::Namespace, "", after),
        "#" => (Suffix::Type, "", after),
        "." => (Suffix::Term, "", after),
        ":" => (Suffix::Meta, "", after),
        "!" => (Suffix::Macro, "", after),
        "(" => after.split_once(").").map(|(overload, after)| (Suffix::Method, overload, after))?,
        _ => return None,
    };
    *rest = after;
    Some(Descriptor { name, suffix, overload })
}

fn name<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let Some(quoted) = rest.strip_prefix('`') else {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '+' | '-' | '$');
        let (name, after) = rest.split_at(rest.find(|c| !is_plain(c)).unwrap_or(rest.len()));
        *rest = after;
        return (!name.is_empty()).then_some(name.into());
    };
    let mut end = quoted.find('`')?;
    while quoted[end..].starts_with("``") {
        end += 2 + quoted[end + 2..].find('`')?;
    }
    let name = &quoted[..end];
    *rest = &quoted[end + 1..];
    Some(if name.contains('`') { name.replace("``", "`").into() } else { name.into() })
}
