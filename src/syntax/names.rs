//! What each language allows as a name.

use crate::base::model::Language;
use crate::base::text::{is_among, is_word_char};

const MAX_NAME_BYTES: usize = 255;

/// Says why `name` cannot be a name, if it cannot. A member may be called by a keyword in some languages.
pub fn check_name(language: Language, name: &str, is_member: bool) -> Result<(), String> {
    let family = language.family();
    let bare = match family {
        Language::TypeScript => name.strip_prefix('#').filter(|_| is_member).unwrap_or(name),
        Language::Rust => name.strip_prefix("r#").unwrap_or(name),
        Language::Ruby | Language::Elixir => name.strip_suffix(['?', '!']).unwrap_or(name),
        _ => name,
    };
    let allows = |c: char| {
        is_word_char(c) && (c.is_ascii() || c.is_alphabetic())
            || (c == '$' && matches!(family, Language::TypeScript | Language::Java | Language::Dart))
    };
    if name.len() > MAX_NAME_BYTES
        || bare.is_empty()
        || !bare.chars().all(allows)
        || bare.starts_with(|c: char| c.is_ascii_digit())
    {
        return Err(format!("is not a valid name in {}", language.name()));
    }
    let is_allowed_anyway =
        is_member && matches!(family, Language::TypeScript | Language::Php) && name != "constructor";
    if is_among(keywords(language), name) && !is_allowed_anyway {
        return Err(format!("is a keyword in {}", language.name()));
    }
    Ok(())
}

/// For a language that has no list, a keyword shows when the edited file is parsed.
fn keywords(language: Language) -> &'static str {
    match language.family() {
        Language::Python => {
            "False None True and as assert async await break class continue def del elif else except finally for from \
            global if import in is lambda nonlocal not or pass raise return try while with yield __debug__"
        }
        Language::TypeScript => {
            "arguments await break case catch class const constructor continue debugger default delete do else enum eval \
            export extends false finally for function if implements import in instanceof interface let new null package \
            private protected public return static super switch this throw true try typeof undefined var void while with yield"
        }
        Language::Rust => {
            "_ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn \
            for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super \
            trait true try type typeof unsafe unsized use virtual where while yield"
        }
        Language::Go => {
            "_ break case chan const continue default defer else fallthrough for func go goto if import init interface map \
            package range return select struct switch type var"
        }
        Language::C => {
            "auto bool break case catch char class const constexpr continue default delete do double else enum explicit \
            extern false float for friend goto if inline int long namespace new nullptr operator private protected public \
            register restrict return short signed sizeof static struct switch template this throw true try typedef \
            typename union unsigned using virtual void volatile while"
        }
        Language::Java | Language::CSharp => {
            "_ abstract boolean break byte case catch char class const continue default do double else enum extends false \
            final finally float for goto if implements import instanceof int interface long native new null package \
            private protected public return short static super switch synchronized this throw throws transient true try \
            void volatile while"
        }
        _ => "",
    }
}
