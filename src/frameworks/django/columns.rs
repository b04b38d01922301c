//! The methods of a model's admin that its lists show as columns or as fields.

use crate::base::text::is_among;
use crate::frameworks::values::members;
use crate::frameworks::{Code, Frameworks, Tie};
use crate::resolve::Decl;

const LISTS: &str = "list_display list_display_links readonly_fields fields fieldsets";

pub(super) fn listings(cx: &Frameworks, method: &Decl) -> Vec<Tie> {
    let is_admin =
        |class: &Decl| cx.ancestry(class).1.iter().any(|base| base.is("ModelAdmin TabularInline StackedInline"));
    let options = method.owner().filter(is_admin).map(|admin| members(&admin)).unwrap_or_default();
    let lists = options.iter().filter(|option| is_among(LISTS, option.name()));
    let strings = lists.flat_map(|list| Code::value_of(list).strings_within());
    let ours = strings.filter(|&string| method.source.text.slice(string) == method.name());
    ours.map(|string| Tie::new(&method.source, string, "the admin shows what it gives")).collect()
}
