//! The names in macro bodies, and the code that the preprocessor makes hard to parse.

use crate::base::model::{Role, Span, SymbolKind};
use crate::base::text::{Text, word_at};
use crate::syntax::{EmbeddedCode, Facts, Flags, Grammar, Lookup, Syntax, TextKind, Token};

const COMMON: &str = include_str!("c.scm");

pub(super) enum CDialect {
    C,
    Cpp,
}

impl Syntax for CDialect {
    fn grammar(&self) -> &'static Grammar {
        static C: Grammar = Grammar::new(|| tree_sitter_c::LANGUAGE.into(), &[COMMON]);
        static CPP: Grammar = Grammar::new(|| tree_sitter_cpp::LANGUAGE.into(), &[include_str!("cpp.scm"), COMMON]);
        match self {
            CDialect::C => &C,
            CDialect::Cpp => &CPP,
        }
    }

    fn repair(&self, text: &mut [u8]) {
        flatten_conditionals(text);
        blank_annotations(text);
    }

    /// A macro's body need not parse, so it is only cut into names.
    fn embedded(&self, text: &str, body: Span, text_kind: TextKind) -> Vec<EmbeddedCode> {
        let mut names = Vec::new();
        let (mut at, end) = (body.range().start, body.range().end);
        while let Some(first) =
            text.get(at..end).and_then(|rest| rest.chars().next()).filter(|_| text_kind == TextKind::Code)
        {
            let (before, rest) = (text[body.range().start..at].trim_end(), &text[at..end]);
            at += match word_at(&text[..end], at as u32).filter(|word| word.start < word.end) {
                Some(span) => {
                    let role =
                        if text[span.range().end..end].trim_start().starts_with('(') { Role::Call } else { Role::Read };
                    let is_member = before.ends_with('.') || before.ends_with("->");
                    names.extend((!first.is_ascii_digit()).then_some(EmbeddedCode::Name { span, role, is_member }));
                    span.range().len()
                }
                None if rest.starts_with("//") => rest.len(),
                None if matches!(first, '"' | '\'') => literal_length(rest, first),
                None => first.len_utf8(),
            };
        }
        names
    }

    /// The head of a template lies just before the definition that it is for.
    fn finish(&self, facts: &mut Facts, text: &Text) {
        facts.lookups = pasted_names(facts, text.as_str());
        for def in &mut facts.defs {
            def.flags.set(Flags::TEMPLATE, text.as_str()[..def.whole.range().start].trim_end().ends_with('>'));
        }
    }
}

/// Blanks `#if` and its like, which the grammar allows only between whole statements. Where a branch
/// leaves a bracket open, the other branches go too, since they open the same one.
fn flatten_conditionals(text: &mut [u8]) {
    // For each open conditional: the brackets that its branches so far leave open, and whether to blank.
    let mut open: Vec<(i32, bool)> = Vec::new();
    let mut continued = false;
    for line in text.split_mut(|&byte| byte == b'\n') {
        let directive = line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let is = |word: &str| directive.is_some_and(|it| it.starts_with(word.as_bytes()));
        let is_conditional = continued || is("if") || is("el") || is("endif");
        if is("if") {
            open.push((0, false));
        } else if let Some((balance, blank)) = open.last_mut().filter(|_| is("el")) {
            *blank = *balance != 0;
        } else if is("endif")
            && let (Some((inner, _)), Some((outer, _))) = (open.pop(), open.last_mut())
        {
            *outer += inner;
        }
        continued = is_conditional && line.trim_ascii_end().ends_with(b"\\");
        if is_conditional || open.iter().any(|(_, blank)| *blank) {
            // A comment may go on past the end of the line.
            let end = memchr::memmem::find(line, b"/*").filter(|_| is_conditional).unwrap_or(line.len());
            line[..end].fill(b' ');
        } else if let Some((balance, _)) = open.last_mut() {
            *balance +=
                line.iter().map(|byte| i32::from(b"({".contains(byte)) - i32::from(b")}".contains(byte))).sum::<i32>();
        }
    }
}

/// Blanks the macros that annotate a declaration, as in `API int CALL parse(…)`. Among the words that
/// lead up to a declared name, one type is enough.
fn blank_annotations(text: &mut [u8]) {
    const KEYWORDS: &str = "const volatile static extern inline struct union enum class typedef virtual explicit constexpr return else unsigned signed long short";
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut continued = false;
    for line in text.split_mut(|&byte| byte == b'\n') {
        let is_directive = continued || line.trim_ascii_start().starts_with(b"#");
        continued = is_directive && line.trim_ascii_end().ends_with(b"\\");
        for piece in line.split_mut(|byte| b"(,;{".contains(byte)).filter(|_| !is_directive) {
            let head =
                piece.iter().position(|byte| !is_word(byte) && !b" \t*&\r".contains(byte)).unwrap_or(piece.len());
            // Prose in a comment has many words, and a declaration few.
            let is_declaration = piece[..head].split(|byte| !is_word(byte)).filter(|word| !word.is_empty()).count()
                <= 5
                && head == piece.len();
            let is_keyword = |word: &[u8]| KEYWORDS.split(' ').any(|it| it.as_bytes() == word);
            let mut words: Vec<_> = piece[..head]
                .split_mut(|byte| !is_word(byte))
                .filter(|word| !word.is_empty() && !is_keyword(word))
                .collect();
            let is_macro =
                |word: &[u8]| word.len() > 1 && !word.iter().any(u8::is_ascii_lowercase) && !word[0].is_ascii_digit();
            while let Some(index) = words[..words.len().saturating_sub(1)]
                .iter()
                .rposition(|word| is_macro(word))
                .or(is_declaration.then_some(0))
                .filter(|_| words.len() > 2)
            {
                words.remove(index).fill(b' ');
            }
        }
    }
}

fn literal_length(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        if c == quote {
            return at + 1;
        } else if c == '\\' {
            chars.next();
        }
    }
    text.len()
}

/// The names that macros put together with `##`.
fn pasted_names(facts: &Facts, text: &str) -> Vec<Lookup> {
    let tokens: Vec<_> = facts.tokens().map(|(_, token)| token).filter(|_| text.contains("##")).collect();
    let are_pasted = |a: &&Token, b: &&Token| {
        text[a.span.range().end..b.span.range().start].trim_matches([' ', '\t', '\\', '\r', '\n']) == "##"
    };
    let constant = |token: &&Token| {
        let word = &text[token.span.range()];
        let is_parameter = facts.lookup(token, word).iter().any(|&def| facts[def].kind == SymbolKind::Parameter);
        (!is_parameter && word != "__VA_ARGS__").then_some(word)
    };
    let chains = tokens.chunk_by(are_pasted).filter(|chain| chain.len() > 1);
    chains.map(|chain| Lookup::pasted(chain[0].span, chain.iter().map(constant))).collect()
}
