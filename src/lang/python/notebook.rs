//! Jupyter notebooks. The code cells are read as one Python file, and every name stays where the JSON has it.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{PYTHON, Python};
use crate::base::model::Span;
use crate::base::text::{Text, is_among, is_word_char};
use crate::syntax::{Extractor, Facts, Grammar, Syntax};

pub(super) struct Jupyter;

impl Syntax for Jupyter {
    fn grammar(&self) -> &'static Grammar {
        Python.grammar()
    }

    /// In a file that is no notebook after all, any word may be a name.
    fn extract(&self, extractor: Extractor, text: &Text) -> Option<Facts> {
        let Some(notebook) = read(text.as_str()) else {
            return Some(Facts { errors: vec![Span::from(0..text.as_str().len())], ..Facts::none() });
        };
        // Strings and comments are read as the cells have them, and not as the JSON does.
        let mut raw = extractor.of(PYTHON).matches(&Text::new(String::from_utf8(notebook.code).ok()?))?;
        raw.errors = Span::outermost([raw.errors, notebook.unread].concat());
        extractor.facts(raw, text)
    }
}

/// The cell magics whose cells are Python all the same.
const WRAPPING_MAGICS: &str = "%%time %%timeit %%capture %%prun";

struct Notebook {
    /// As long as the file. All but the code is blank, and escapes are spelled out and padded with spaces.
    pub code: Vec<u8>,
    /// Magics, shell commands and the cells of another kernel, which may hold names but are no Python.
    pub unread: Vec<Span>,
}

/// Nothing, unless `text` is a notebook.
fn read(text: &str) -> Option<Notebook> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default()).ok()?;
    let root = parsed.value.as_ref()?.as_object()?;
    let mut notebook = Notebook { code: vec![b' '; text.len()], unread: Vec::new() };
    let is_python = language(root).is_none_or(|language| language.to_lowercase().contains("python"));
    for cell in root.get_array("cells")?.elements.iter().filter_map(Value::as_object) {
        let is_code = cell.get_string("cell_type").is_some_and(|kind| kind.value == "code");
        let Some(source) = cell.get("source").filter(|_| is_code).map(|source| &source.value) else { continue };
        let strings = source.as_array().map_or(std::slice::from_ref(source), |array| &array.elements);
        let strings: Vec<_> = strings.iter().filter_map(Value::as_string_lit).map(|string| string.range).collect();
        let Some((first, last)) = strings.first().zip(strings.last()) else { continue };
        if !is_python {
            notebook.unread.push(Span::from(first.start..last.end));
            continue;
        }
        let mut starts_line = true;
        for string in &strings {
            starts_line = notebook.unescape(text, string.start + 1..string.end - 1, starts_line);
        }
        notebook.set_magics_aside(first.start..last.end);
    }
    Some(notebook)
}

fn language<'a>(notebook: &'a Object) -> Option<&'a str> {
    let metadata = notebook.get_object("metadata")?;
    let of = |table: &str, key: &str| Some(&*metadata.get_object(table)?.get_string(key)?.value);
    of("language_info", "name").or_else(|| of("kernelspec", "language"))
}

impl Notebook {
    /// Copies a string's content. A line end goes right before its next line, where no padding can pass for
    /// indentation. Says whether the next string starts a line.
    fn unescape(&mut self, text: &str, content: std::ops::Range<usize>, starts_line: bool) -> bool {
        let (written, mut at) = (text.as_bytes(), content.start);
        if starts_line {
            self.code[at - 1] = b'\n';
        }
        while at < content.end {
            let mut run = Vec::new();
            let start = at;
            while let [b'\\', escaped @ (b'"' | b'\\' | b'/'), ..] = written[at..content.end] {
                run.push(escaped);
                at += 2;
            }
            let rest = &written[at..content.end];
            let ends_line = rest.starts_with(br"\n") || rest.starts_with(br"\r\n");
            if run.last() == Some(&b'\\') && ends_line {
                // The lines are joined here, since no padding may come between a backslash and its line end.
                run.pop();
                at += if rest[1] == b'n' { 2 } else { 4 };
            }
            if at > start {
                // Padding must not part a quote from the prefix or the name that it follows.
                let place = if text[..start].ends_with(is_word_char) { start } else { at - run.len() };
                let is_before_escape = run.last() == Some(&b'\\');
                let place = if is_before_escape { at - run.len() } else { place };
                self.code[place..place + run.len()].copy_from_slice(&run);
                continue;
            }
            at += match rest {
                br"\n" => return true,
                [b'\\', escaped @ (b'n' | b't'), ..] => {
                    self.code[at + 1] = if *escaped == b'n' { b'\n' } else { b'\t' };
                    2
                }
                // A character that is written by its number may be part of a name, or else is in a string.
                [b'\\', b'u', ..] => {
                    self.code[at..content.end.min(at + 6)].fill(b'_');
                    6
                }
                [b'\\', ..] => 2,
                _ => {
                    self.code[at] = written[at];
                    1
                }
            };
        }
        content.is_empty() && starts_line
    }

    fn set_magics_aside(&mut self, cell: std::ops::Range<usize>) {
        let mut start = cell.start;
        while start < cell.end {
            let end = memchr::memchr(b'\n', &self.code[start..cell.end]).map_or(cell.end, |length| start + length);
            let line = String::from_utf8_lossy(&self.code[start..end]);
            let first = line.split_whitespace().next().unwrap_or_default();
            let end = if first.starts_with("%%") && !is_among(WRAPPING_MAGICS, first) { cell.end } else { end };
            if is_magic(first)
                || line.split_once('=').is_some_and(|(_, value)| value.trim_start().starts_with(['!', '%']))
                    && !line.contains(['"', '\''])
            {
                self.code[start..end].fill(b' ');
                self.unread.push(Span::from(start..end));
            }
            start = end + 1;
        }
    }
}

fn is_magic(word: &str) -> bool {
    let command = word.trim_start_matches(['%', '!', '?']);
    command.len() < word.len() && command.starts_with(|c: char| c.is_alphabetic() || c == '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, expected: &str) {
        let text = format!(r#"{{"cells": [{{"cell_type": "code", "source": {source}, "outputs": ["out"]}}]}}"#);
        let code = String::from_utf8(read(&text).unwrap().code).unwrap();
        assert_eq!(code.len(), text.len());
        assert_eq!(Vec::from_iter(code.lines().skip(1).map(str::trim_end)).join("\n"), expected);
    }

    #[test]
    fn lines_keep_their_indentation_however_the_cell_is_stored() {
        check(r#"["if a:\n", "    b()\n", "c"]"#, "if a:\n    b()\nc");
        check(r#""if a:\n    b()\nc""#, "if a:\n    b()\nc");
        check(r#"["if a:\n", "\tb()"]"#, "if a:\n \tb()");
    }

    #[test]
    fn quotes_stay_beside_what_they_belong_to() {
        check(r#""a(\"b.c\", f\"{d}\")""#, r#"a( "b.c" , f" {d} ")"#);
        check(r#"["a = \\\n", "  b"]"#, &format!("a = {}b", " ".repeat(10)));
    }

    #[test]
    fn magics_are_no_code() {
        check(r#"["%matplotlib inline\n", "!ls\n", "a\n", "% b"]"#, "\n\na\n% b");
        check(r#"["%%bash\n", "ls"]"#, "");
    }
}
