//! What a language allows as a name.

use super::Language;
use crate::base::text::{is_among, is_word_char};

const MAX_NAME_BYTES: usize = 255;

pub struct NameRules {
    /// Apart by spaces. With none, a keyword shows when the edited file is parsed.
    pub keywords: &'static str,
    /// What a name can hold besides letters, digits and `_`.
    pub more_chars: &'static str,
    /// What a name can end in besides.
    pub last_chars: &'static [char],
    /// The marks that some variables start with. They are part of the name, but for a language with `Traits::SIGILS`.
    pub sigils: &'static [char],
    /// What makes a name of a keyword.
    pub raw_prefix: &'static str,
    /// What makes a member private.
    pub private_prefix: &'static str,
    /// A member can be called by a keyword, unless that makes it a constructor.
    pub has_free_members: bool,
}

impl NameRules {
    pub(super) const fn except(keywords: &'static str) -> NameRules {
        NameRules {
            keywords,
            more_chars: "",
            last_chars: &[],
            sigils: &[],
            raw_prefix: "",
            private_prefix: "",
            has_free_members: false,
        }
    }
}

impl Language {
    /// A name as its sigil and the rest.
    pub fn split_sigil(self, name: &str) -> (&str, &str) {
        name.split_at(name.len() - name.trim_start_matches(self.names.sigils).len())
    }

    /// Says why `name` cannot be a name, if it cannot.
    pub fn check_name(self, name: &str, is_member: bool) -> Result<(), String> {
        let rules = &self.names;
        let bare = name.strip_prefix(rules.private_prefix).filter(|_| is_member).unwrap_or(name);
        let bare = bare.strip_prefix(rules.raw_prefix).unwrap_or(bare);
        let bare = bare.strip_suffix(rules.last_chars).unwrap_or(bare);
        let allows = |c: char| is_word_char(c) && (c.is_ascii() || c.is_alphabetic()) || rules.more_chars.contains(c);
        if name.len() > MAX_NAME_BYTES
            || bare.is_empty()
            || !bare.chars().all(allows)
            || bare.starts_with(|c: char| c.is_ascii_digit())
        {
            return Err(format!("is not a valid name in {}", self.name()));
        }
        let is_allowed_anyway = is_member && rules.has_free_members && !self.classes.constructors.contains(&name);
        if is_among(rules.keywords, name) && !is_allowed_anyway {
            return Err(format!("is a keyword in {}", self.name()));
        }
        Ok(())
    }
}
