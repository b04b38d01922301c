//! Lombok: the accessors that it generates for a field.

use super::code::{capitalised, tail};
use super::{Framework, Frameworks, Tie};
use crate::base::model::{Role, SymbolKind};
use crate::resolve::{Decl, Resolution};
use crate::syntax::Form;

pub(super) struct Lombok;

/// The annotations, and how the names of the methods start that they make. A builder's are the field's own name.
const GENERATED: &[(&str, &[&str])] = &[
    ("Data Getter Value", &["get", "is"]),
    ("Data Setter", &["set"]),
    ("With", &["with"]),
    ("Builder SuperBuilder", &[""]),
];

impl Framework for Lombok {
    fn family(&self) -> &'static str {
        "java"
    }

    fn ties(&self, cx: &Frameworks, field: &Decl) -> Vec<Tie> {
        let Some(class) = field.owner().filter(|_| has_accessors(field)) else { return Vec::new() };
        let is_marked = |names| field.decorator(names).or(class.decorator(names)).is_some();
        let mut ties = Vec::new();
        for prefix in GENERATED.iter().filter(|(names, _)| is_marked(names)).flat_map(|(_, prefixes)| *prefixes) {
            let name = if prefix.is_empty() {
                field.name().to_owned()
            } else {
                format!("{prefix}{}", capitalised(field.name()))
            };
            // A method that is written out takes the place of the generated one.
            if !prefix.is_empty() && cx.member(&class, &name).is_some() {
                continue;
            }
            for source in cx.holding(self.family(), [&name]) {
                for token in source
                    .tokens_named(&name)
                    .iter()
                    .map(|&token| &source.facts[token])
                    .filter(|token| token.def.is_none() && (token.role == Role::Call || !prefix.is_empty()))
                {
                    let types = if let Form::Member(receiver) = token.form {
                        cx.resolver.types_of(&source, receiver)
                    } else {
                        Vec::new()
                    };
                    let types: Vec<_> =
                        types.iter().filter_map(Resolution::symbol).filter(|named| named.kind().is_type()).collect();
                    let is_ours = types.iter().any(|named| cx.member(named, field.name()).as_ref() == Some(field));
                    let is_inside = source == class.source && token.form == Form::Name;
                    let role = if matches!(*prefix, "get" | "is") { Role::Read } else { Role::Write };
                    let tie = Tie::new(
                        &source,
                        tail(token.span, name.len() - prefix.len()),
                        "calls an accessor that Lombok generates",
                    );
                    let tie = tie.with_role(role).sure_if(is_ours || is_inside);
                    ties.extend(
                        (is_ours || types.is_empty())
                            .then(|| if prefix.is_empty() { tie } else { tie.derived(|new| Some(capitalised(new))) }),
                    );
                }
            }
        }
        ties
    }
}

pub(super) fn has_accessors(field: &Decl) -> bool {
    field.kind() == SymbolKind::Field && !field.source.tokens_named("lombok").is_empty()
}
