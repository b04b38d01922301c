//! A file's text together with how it was saved, so that an edit changes no other byte.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub struct Saved<'a> {
    mark: &'a [u8],
    encoding: &'static Encoding,
    /// With its own line ends. Its offsets are those of the decoded [`Text`](super::Text).
    pub text: String,
}

impl<'a> Saved<'a> {
    /// Nothing, if writing the text back would not give the same bytes.
    pub fn read(bytes: &'a [u8]) -> Option<Saved<'a>> {
        let (encoding, mark) = super::decode::encoding_to_write(bytes);
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
        Some(Saved { mark: &bytes[..mark], encoding, text }).filter(|it| it.encode(&it.text).as_deref() == Some(bytes))
    }

    /// Nothing, if the encoding lacks one of the characters.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let content = if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            text.encode_utf16()
                .flat_map(if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes })
                .collect()
        } else {
            let (bytes, _, is_lossy) = self.encoding.encode(text);
            (!is_lossy).then_some(bytes)?
        };
        Some([self.mark, &content].concat())
    }

    pub fn encoding(&self) -> &'static str {
        self.encoding.name()
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    /// `text` as a diff must have it, after any byte order mark.
    pub fn for_diff(&self, text: &str) -> String {
        if self.is_utf8() && !self.mark.is_empty() { format!("\u{feff}{text}") } else { text.to_owned() }
    }

    /// The same for all of a file.
    pub fn for_diff_of(bytes: &[u8]) -> String {
        Saved::read(bytes).map_or_else(|| super::decode(bytes), |saved| saved.for_diff(&saved.text))
    }

    /// The line end of the line that has `offset`, or else of the one before.
    pub fn line_end_at(&self, offset: u32) -> &'static str {
        let (before, after) = self.text.split_at(offset as usize);
        let at = after.find(['\r', '\n']).map(|at| at + before.len()).or_else(|| before.rfind(['\r', '\n']));
        match at.map(|at| self.text.split_at(at)) {
            Some((head, tail)) if tail.starts_with("\r\n") || (head.ends_with('\r') && tail.starts_with('\n')) => {
                "\r\n"
            }
            Some((_, tail)) if tail.starts_with('\r') => "\r",
            _ => "\n",
        }
    }
}
