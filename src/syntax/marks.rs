//! The punctuation around a name, which tells its use even where the grammar sees only a run of tokens, as in a macro.

use serde::{Deserialize, Serialize};

use crate::base::model::Span;
use crate::base::text::Text;

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct TokenMarks: u16 {
        /// As in `name.member`.
        const HAS_MEMBER = 1;
        /// As in `name::member`.
        const STARTS_PATH = 1 << 1;
        /// As in `name[index]`.
        const IS_SUBSCRIPTED = 1 << 2;
        /// As in `name!`.
        const IS_MACRO = 1 << 3;
        /// An argument list or a member follows, perhaps on the next line.
        const IS_APPLIED = 1 << 4;
        /// As in `owner.name`.
        const IS_AFTER_DOT = 1 << 5;
        /// As in `owner::name`.
        const IS_IN_PATH = 1 << 6;
        /// As in `$name`.
        const HAS_SIGIL = 1 << 7;
        const IS_QUOTED = 1 << 8;
        /// As in `new name` and `new path.name`.
        const IS_AFTER_NEW = 1 << 9;
    }
}

impl TokenMarks {
    pub(super) fn around(text: &Text, name: Span) -> TokenMarks {
        let text = text.as_str().as_bytes();
        let (before, after) = (&text[..name.range().start], &text[name.range().end..]);
        let following = match after {
            [b'.', ..] => TokenMarks::HAS_MEMBER,
            [b':', b':', ..] => TokenMarks::STARTS_PATH,
            [b'[', ..] => TokenMarks::IS_SUBSCRIPTED,
            [b'!', ..] => TokenMarks::IS_MACRO,
            _ => TokenMarks::empty(),
        };
        let leading = match before {
            [.., b'.'] => TokenMarks::IS_AFTER_DOT,
            [.., b':', b':'] => TokenMarks::IS_IN_PATH,
            [.., b'$'] => TokenMarks::HAS_SIGIL,
            [.., b'"' | b'\'' | b'`'] => TokenMarks::IS_QUOTED,
            _ => TokenMarks::empty(),
        };
        let mut marks = following | leading;
        marks.set(TokenMarks::IS_APPLIED, matches!(after.trim_ascii_start(), [b'(' | b'.', ..]));
        marks.set(TokenMarks::IS_AFTER_NEW, is_after_new(before));
        marks
    }
}

fn is_after_new(before: &[u8]) -> bool {
    const LONGEST_PATH: usize = 256;
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_\\".contains(byte);
    let path = before.iter().rev().take(LONGEST_PATH).take_while(|&byte| is_in_word(byte) || *byte == b'.').count();
    before[..before.len() - path].strip_suffix(b"new ").is_some_and(|rest| !rest.last().is_some_and(is_in_word))
}
