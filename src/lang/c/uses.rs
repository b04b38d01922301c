//! What the compiler, the linker and the loader call by themselves.

use super::CFamily;
use crate::base::model::SymbolKind;
use crate::base::text::{is_among, is_word_char};
use crate::lang::uses::later_siblings;
use crate::lang::{DefinitionSite, Uses};
use crate::resolve::Decl;

impl Uses for CFamily {
    /// An enumerator belongs to the scope around its enum, and is known by the comma that parts it from the next.
    fn is_counted_from(&self, constant: &Decl) -> bool {
        let (text, end) = (&constant.source.text, constant.def().whole.end);
        !constant.kind().is_callable()
            && later_siblings(constant).next().is_some_and(|next| {
                let is_code = |&at: &u32| constant.source.facts.comment_or_string_at(at).is_none();
                let marks = (end..next.name.start).filter(is_code).map(|at| text.as_str().as_bytes()[at as usize]);
                marks.filter(|mark| b",;}".contains(mark)).eq([b',']) && !text.slice(next.whole).contains('=')
            })
    }

    fn implicit_caller(&self, site: &DefinitionSite) -> Option<String> {
        if let Some(attribute) = site.heads.iter().find_map(|head| linker_attribute(head)) {
            return Some(format!("its attribute `{attribute}` hands it to the linker or the loader"));
        }
        let is_operator = site.name.strip_prefix("operator").is_some_and(|rest| !rest.starts_with(is_word_char));
        match site.name {
            "main" => Some("it is the program's entry point".to_owned()),
            "~" => Some("it runs whenever an object is destroyed".to_owned()),
            _ if site.def.kind == SymbolKind::Constructor => {
                Some("conversions, members and subclasses construct its class unnamed".to_owned())
            }
            "begin" | "end" if site.def.kind.is_callable() => Some("a range-based `for` calls it".to_owned()),
            _ => is_operator.then(|| "an operator calls it".to_owned()),
        }
    }
}

/// The attribute in a declaration that has the linker keep it or the loader run it.
fn linker_attribute(head: &str) -> Option<&str> {
    let lists = head.split("__attribute__").skip(1).filter_map(|rest| rest.split("))").next());
    let lists = lists.chain(head.split("[[").skip(1).filter_map(|rest| rest.split("]]").next()));
    let mut words = lists.flat_map(|list| list.split(|c| !is_word_char(c))).map(|word| word.trim_matches('_'));
    words.find(|word| is_among("constructor destructor used retain section", word))
}
