//! Finds the operations of an OpenAPI description, in JSON or YAML.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::model::Span;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "patch", "head", "options", "trace"];

static IS_API: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|")(?:openapi|swagger)["']?\s*:\s*["']?\d"#).expect("it is tested"));
static OPERATION_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"operationId["']?\s*:\s*["']?([\w./-]+)"#).expect("it is tested"));

pub struct ApiOperation<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub id: Option<Span>,
    pub whole: Span,
}

pub fn is_api_description(text: &str) -> bool {
    IS_API.is_match(text)
}

pub fn api_operations(text: &str) -> Vec<ApiOperation<'_>> {
    let keys = if text.trim_start().starts_with('{') { json_keys(text) } else { yaml_keys(text) };
    // The keys that the current one is nested in.
    let mut around: Vec<&MappingKey> = Vec::new();
    let mut operations = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        around.truncate(around.partition_point(|outer| outer.depth < key.depth));
        if let [MappingKey { name: "paths", .. }, route] = around[..]
            && METHODS.contains(&key.name)
        {
            let end =
                keys[index + 1..].iter().find(|next| next.depth <= key.depth).map_or(text.len(), |next| next.start);
            let id = OPERATION_ID.captures(&text[key.start..end]).and_then(|found| found.get(1));
            let id = id.map(|id| Span::from(key.start + id.start()..key.start + id.end()));
            operations.push(ApiOperation { method: key.name, path: route.name, id, whole: Span::from(key.start..end) });
        }
        around.push(key);
    }
    operations
}

/// A key of a mapping. Parsers do not keep its place, and give up on a file with one fault.
struct MappingKey<'a> {
    name: &'a str,
    start: usize,
    depth: usize,
}

fn yaml_keys(text: &str) -> Vec<MappingKey<'_>> {
    let mut end = 0;
    let keys = text.split_inclusive('\n').filter_map(|line| {
        end += line.len();
        let entry = line.trim_start_matches([' ', '-']);
        let name =
            entry.trim_end().split_once(": ").map(|(name, _)| name).or_else(|| entry.trim_end().strip_suffix(':'))?;
        let key = MappingKey {
            name: name.trim_matches(['"', '\'', ' ']),
            start: end - entry.len(),
            depth: line.len() - entry.len(),
        };
        (!entry.starts_with('#')).then_some(key)
    });
    keys.collect()
}

fn json_keys(text: &str) -> Vec<MappingKey<'_>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"(?:\s*:)?|[\[\]{}]"#).expect("it is tested"));
    let (mut keys, mut depth) = (Vec::new(), 0usize);
    for token in TOKEN.find_iter(text) {
        match token.as_str() {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            string => keys.extend(string.strip_suffix(':').map(|name| MappingKey {
                name: name.trim_end().trim_matches('"'),
                start: token.start() + 1,
                depth,
            })),
        }
    }
    keys
}
