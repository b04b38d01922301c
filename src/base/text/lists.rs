//! Writes a list that is parted by commas anew, in the layout that it has.

use crate::base::model::Span;

/// The inside of a pair of brackets, or a list that has none.
pub struct CommaList<'a> {
    pub text: &'a str,
    pub inside: Span,
    pub items: Vec<Span>,
}

pub struct ListItem {
    /// Where it was in the list. Its comments go with it.
    pub was: Option<usize>,
    pub text: String,
}

/// What lies before an item, or after the last, without the comma.
struct Between {
    /// A comment that ends the line of the item before.
    trailing: String,
    space: String,
    /// The comments of the item after.
    leading: String,
    has_comma: bool,
}

impl Between {
    fn read(written: &str) -> Between {
        let (rest, has_comma) = written.trim_start().strip_prefix(',').map_or((written, false), |rest| (rest, true));
        let rest = rest.replace("\r\n", "\n");
        let (trailing, rest) = match rest.split_once('\n') {
            Some((trailing, _)) if trailing.trim() != "\\" => rest.split_at(trailing.len()),
            _ => ("", &*rest),
        };
        let (space, leading) = rest.split_at(rest.len() - rest.trim_start().len());
        Between {
            trailing: trailing.trim_end().to_owned(),
            space: space.to_owned(),
            leading: leading.to_owned(),
            has_comma,
        }
    }
}

impl CommaList<'_> {
    pub fn item(&self, index: usize) -> ListItem {
        ListItem { was: Some(index), text: self.text[self.items[index].range()].to_owned() }
    }

    /// What is to be inside it.
    pub fn rewrite(&self, items: &[ListItem]) -> String {
        let starts = [self.inside.start].into_iter().chain(self.items.iter().map(|item| item.end));
        let ends = self.items.iter().map(|item| item.start).chain([self.inside.end]);
        let gaps: Vec<_> =
            starts.zip(ends).map(|(start, end)| Between::read(&self.text[Span { start, end }.range()])).collect();
        let Some((closing, before_items @ [opening, ..])) = gaps.split_last().filter(|_| !items.is_empty()) else {
            return Vec::from_iter(items.iter().map(|item| item.text.as_str())).join(", ");
        };
        let line_break = gaps.iter().map(|gap| gap.space.as_str()).find(|space| space.contains('\n'));
        let usual = match before_items {
            [only] if !only.space.contains('\n') => " ",
            _ => &before_items[before_items.len() - 1].space,
        };
        let (mut written, mut ends_in_comment) = (opening.trailing.clone(), false);
        let or_break = |space, ends_in_comment: bool| -> &str {
            let space: &str = space;
            if ends_in_comment && !space.contains('\n') { line_break.unwrap_or("\n") } else { space }
        };
        for (index, item) in items.iter().enumerate() {
            let own = item.was.filter(|&was| was > 0).map_or(usual, |was| &gaps[was].space);
            let [leading, trailing] = item.was.map_or(["", ""], |was| [&gaps[was].leading, &gaps[was + 1].trailing]);
            let comma = if index + 1 < items.len() || closing.has_comma { "," } else { "" };
            let space = or_break(if index == 0 { &opening.space } else { own }, ends_in_comment);
            written.extend([space, leading, &item.text, comma, trailing]);
            ends_in_comment = !trailing.is_empty();
        }
        written + or_break(&closing.space, ends_in_comment) + &closing.leading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The items are the capitals of `text`, and a small letter in `order` is a new one.
    fn rewritten(text: &str, order: &str) -> String {
        let items: Vec<_> = text.match_indices(char::is_uppercase).map(|(at, _)| Span::from(at..at + 1)).collect();
        let list = CommaList { text, inside: Span::from(0..text.len()), items };
        let item = |name: char| match list.items.iter().position(|item| text[item.range()].starts_with(name)) {
            Some(index) => list.item(index),
            None => ListItem { was: None, text: name.to_string() },
        };
        list.rewrite(&Vec::from_iter(order.chars().map(item)))
    }

    #[test]
    fn a_list_keeps_its_layout_and_each_item_its_comments() {
        assert_eq!(rewritten("", "x"), "x");
        assert_eq!(rewritten("A", "xA"), "x, A");
        assert_eq!(rewritten(" A, B ", "BxA"), " B, x, A ");
        assert_eq!(rewritten("A, /* b */ B", "B"), "/* b */ B");
        assert_eq!(rewritten("\n  A,\n", "Ax"), "\n  A,\n  x,\n");
        assert_eq!(rewritten("\n  A,  # a\n  # b\n  B\n", "BA"), "\n  # b\n  B,\n  A  # a\n");
        assert_eq!(rewritten("A,  # a\n  B", "BA"), "B,\n  A  # a\n  ");
        assert_eq!(rewritten("\n  A,\n  B,\n", ""), "");
    }
}
