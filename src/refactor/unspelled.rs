//! The uses that go by a name without a token for it: reads of all the locals, names that are built from that of a
//! class, the keys of imported data, and the strings that pick a field.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::draft::Draft;
use super::moves::possible;
use crate::audit::{Finding, Verdict};
use crate::base::model::{Role, Span, SymbolKind, Witness};
use crate::base::text::{is_word_char, pattern};
use crate::lang::{LocalRead, Traits};
use crate::resolve::{Decl, Source};
use crate::syntax::{Among, Flags, Form, HOLE, Lookup, TokenId};

/// How far before a string the start of its list is looked for.
const MAX_LIST_BYTES: usize = 500;

/// `findings` are the uses that the audit knows.
pub(super) fn offer_reads_of_local(draft: &mut Draft, local: &Decl, new: &str, findings: &[Finding]) {
    let source = &local.source;
    let reads = if local.is_local() { local.language().editing.reads_of_local(local) } else { Vec::new() };
    for read in reads {
        match read {
            LocalRead::Field(span) => {
                let finding = Finding::new(source, span, Role::Read, Verdict::Confirmed(Witness::Syntax));
                draft.offer(&finding, true, Some((span, new.to_owned())));
            }
            // A framework that is given them knows which its template reads.
            LocalRead::All(call)
                if draft.query.frameworks.explain(source, Span { end: call.end + 1, ..call }, local)
                    || findings.iter().any(|finding| finding.tie.is_some() && finding.source != *source) => {}
            LocalRead::All(call) => {
                let verdict = possible("it hands on all the locals by their names");
                draft.offer(&Finding::new(source, call, Role::Read, verdict), false, None);
            }
        }
    }
}

/// Offers the names that code puts together from that of a class, as a visitor does with `visit_Add`.
pub(super) fn offer_built_from_class(draft: &mut Draft, class: &Decl, new: &str) {
    let (query, family) = (draft.query, class.language().family());
    let readers = BTreeSet::from_iter(class.language().editing.class_name_readers().iter().map(|&it| it.to_owned()));
    if !class.kind().is_type() || readers.is_empty() {
        return;
    }
    let mut built = BTreeSet::new();
    for source in query.files.load(&query.files.of_family_holding(&readers, family), true) {
        let facts = &source.facts;
        let may_be_from_class = |lookup: &&Lookup| {
            let around = facts[facts.scope_at(lookup.span.start)].span;
            let reads_name = |&id: &TokenId| matches!(facts[id].form, Form::Member(_)) && around.covers(facts[id].span);
            matches!(lookup.among, Among::Member | Among::Own | Among::Global | Among::Built)
                && lookup.is_telling()
                && readers.iter().flat_map(|reader| source.tokens_named(reader)).any(reads_name)
        };
        for Lookup { pattern, .. } in facts.lookups.iter().filter(may_be_from_class) {
            let cases: [fn(&str) -> String; 2] = [str::to_owned, str::to_lowercase];
            built.extend(cases.map(|case| [class.name(), new].map(|name| pattern.replace(HOLE, &case(name)))));
        }
    }
    for [old, new] in built.into_iter().filter(|[old, new]| old != new) {
        for source in query.files.load(&query.files.of_family_holding(&[old.clone()].into(), family), true) {
            for token in source.tokens_named(&old).iter().map(|&id| &source.facts[id]) {
                let verdict = possible("code may put this name together from that of the class");
                draft.offer(
                    &Finding::new(&source, token.span, token.role, verdict),
                    false,
                    Some((token.span, new.clone())),
                );
            }
        }
    }
}

/// Whether a word is a key in a file of data that is imported where the member is used, or where its owner is named.
pub(super) fn is_imported_key(draft: &Draft, member: &Decl, data: &Arc<Source>, word: Span) -> bool {
    let query = draft.query;
    let after = data.text.as_str()[word.range().end..].trim_start_matches(['"', '\'', ' ']);
    if data.language.is_some() || !member.def().is(Flags::MEMBER) || !after.starts_with(':') {
        return false;
    }
    let owner = member.owner();
    let is_near = |importer: &Source| {
        draft.edits.contains_key(importer.path())
            || owner.as_ref().is_some_and(|owner| !importer.tokens_named(owner.name()).is_empty())
    };
    let files = query.files.of_family_holding(&[data.file.name().to_owned()].into(), member.language().family());
    let importers = query.files.load(&files, true);
    importers.iter().any(|importer| is_near(importer) && query.resolver.import_of(importer, &data.file).is_some())
}

/// Whether a string is set as a key, as in `sortKey="stock"`, or is in a list that names only fields of the same owner.
/// Whatever is given such a string goes on to read `row[key]`.
pub(super) fn is_listed_as_key(field: &Decl, source: &Source, word: Span) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\b(?:\w*(?:[kK]ey|[fF]ield|[cC]olumn|By|_by)|accessor|dataIndex|prop|sort)\s*[:=]\s*["']$"#)
    });
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:Literal|[^\w\])])[\[(]((?:\s*["']\w+["'],)*\s*["'])$"#));
    static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^["'](?:,\s*["']\w+["'])*,?\s*[\])]"#));
    let is_read_by_name = field.kind() == SymbolKind::Field
        && source.family() == field.source.family()
        && !source.has(Traits::FIXED_MEMBERS);
    let Some(owner) = field.owner().filter(|owner| is_read_by_name && owner.kind().is_type()) else { return false };
    let text = source.text.as_str();
    let from = text.floor_char_boundary(word.range().start.saturating_sub(MAX_LIST_BYTES));
    let (before, after) = (&text[from..word.range().start], &text[word.range().end..]);
    let is_field = |name: &str| name.is_empty() || !owner.source.facts.member(owner.id, name).is_empty();
    let lists_fields = |part: &str| part.split(|c| !is_word_char(c)).all(is_field);
    (KEY.is_match(before) && after.starts_with(['"', '\'']))
        || (START.captures(before).is_some_and(|start| lists_fields(&start[1]))
            && END.find(after).is_some_and(|end| lists_fields(end.as_str())))
}
