//! Finds the list in parentheses that follows a name.

use crate::base::model::Span;

/// How many closing parentheses are tried, where one in a string or a comment misleads the count.
const MAX_TRIES: usize = 64;

/// Where the first list from `start` on opens, past any parameters or arguments for types.
pub fn opening(text: &str, within: Span) -> Option<u32> {
    let (mut depth, mut last) = (0_u32, ' ');
    for (at, mark) in text[within.range()].char_indices() {
        match mark {
            '(' if depth == 0 => return Some(within.start + at as u32),
            '<' | '[' => depth += 1,
            '>' if matches!(last, '=' | '-') => {}
            '>' | ']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        last = mark;
    }
    None
}

/// The list that opens at `start`, with what `read` makes of it. It is the grammar that says where it closes.
pub fn read_list<T>(text: &str, start: u32, read: impl Fn(&str) -> Option<T>) -> Option<(Span, T)> {
    let marks = text[start as usize..].match_indices(['(', ')']);
    let depths = marks.scan(0, |depth, (at, mark)| {
        *depth += if mark == "(" { 1 } else { -1 };
        Some((start + at as u32 + 1, mark, *depth))
    });
    let balanced = depths.clone().find(|&(.., depth)| depth == 0);
    let others = depths.filter(|&(_, mark, _)| mark == ")").take(MAX_TRIES);
    let mut lists = balanced.into_iter().chain(others).map(|(end, ..)| Span { start, end });
    lists.find_map(|list| Some((list, read(&text[list.range()])?)))
}

pub fn inside(list: Span) -> Span {
    Span { start: list.start + 1, end: list.end - 1 }
}
