//! Turns a file's bytes into text, whichever way it was saved.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a file is looked at to guess what it is.
const SAMPLE_BYTES: usize = 4096;

/// Decodes `bytes`, without their byte order mark. A lone carriage return becomes a line feed, so that
/// grammars and servers agree on where lines end.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = encoding_of(bytes);
    let mut text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
    let lone = |&at: &usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| lone(&at)) {
        text = text.split("\r\n").map(|run| run.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    }
    text
}

/// With the length of the byte order mark.
fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked_utf16(bytes).unwrap_or_else(|| eight_bit(bytes)), 0))
}

/// Whether the characters outside ASCII may not be the ones that were written.
pub fn may_misspell(bytes: &[u8]) -> bool {
    let (encoding, mark) = encoding_of(bytes);
    let is_guess = encoding == WINDOWS_1252 && declared(bytes).is_none();
    // The encodings of ISO 2022 spell their characters in ASCII, after an escape.
    is_guess
        || memchr::memmem::find(bytes, b"\x1b$").is_some()
        || encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).is_none()
}

/// Whether even what looks like a backslash, a quote or a bracket may be half of some other character, so that
/// there is no telling where a string or a comment ends.
pub(super) fn may_mispunctuate(bytes: &[u8]) -> bool {
    let is_doubtful = |pair: &[u8]| (!pair[0].is_ascii() && b"\\`[]{}|".contains(&pair[1])) || pair == b"\x1b$";
    may_misspell(bytes) && bytes.windows(2).any(is_doubtful)
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).map_or_else(|| unmarked_utf16(bytes).is_some(), |(encoding, _)| encoding != UTF_8)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    sample(bytes).contains(&0) && !is_utf16(bytes)
}

fn sample(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(SAMPLE_BYTES)]
}

/// Source is mostly ASCII, so in UTF-16 nearly every other byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let sample = sample(bytes);
    memchr::memchr(0, sample)?;
    let mostly_ascii = |low: usize| {
        let is_ascii = |pair: &&[u8]| pair[1 - low] == 0 && (b'\t'..0x7f).contains(&pair[low]);
        sample.chunks_exact(2).filter(is_ascii).count() * 3 > sample.len()
    };
    [UTF_16LE, UTF_16BE].into_iter().enumerate().find(|&(low, _)| mostly_ascii(low)).map(|(_, encoding)| encoding)
}

fn eight_bit(bytes: &[u8]) -> &'static Encoding {
    if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { declared(bytes).unwrap_or(WINDOWS_1252) }
}

/// Plain ASCII reads the same in most encodings, but what is added to it must be in the one that it declares.
pub(super) fn encoding_to_write(bytes: &[u8]) -> (&'static Encoding, usize) {
    let (encoding, mark) = encoding_of(bytes);
    let declared = (encoding == UTF_8 && bytes.is_ascii()).then(|| declared(bytes)).flatten();
    (declared.filter(|it| it.is_ascii_compatible()).unwrap_or(encoding), mark)
}

/// The encoding named by a comment such as `# -*- coding: shift_jis -*-` on the first two lines.
fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(sample(bytes));
    head.lines().take(2).find_map(|line| {
        let rest = line.split_once("coding")?.1.strip_prefix([':', '='])?;
        let label = rest.split_whitespace().next()?;
        let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['_', '-'], "")];
        spellings.iter().find_map(|it| Encoding::for_label(it.as_bytes()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let text = "name = 'café'\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            [b"\xef\xbb\xbf", text.as_bytes()].concat(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            little,
            big,
            b"name = 'caf\xe9'\r".to_vec(),
        ] {
            assert!(!is_binary(&bytes));
            assert_eq!(decode(&bytes), text);
        }
    }

    #[test]
    fn a_declared_encoding_is_used() {
        assert_eq!(decode(b"# coding: shift_jis\n\x93\xfa"), "# coding: shift_jis\n日");
    }
}
