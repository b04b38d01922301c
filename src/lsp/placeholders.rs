//! The `${name}` placeholders in a server's description.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::base::config::ServerSpec;

pub(super) type Fillings = BTreeMap<String, Vec<PathBuf>>;

/// The description with its `trusted` or its `untrusted` keys set, and every placeholder replaced.
pub(super) fn filled(spec: &ServerSpec, is_trusted: bool, values: &Fillings) -> Option<ServerSpec> {
    let keys = if is_trusted { &spec.trusted } else { &spec.untrusted };
    let mut plain = ServerSpec { trusted: Value::Null, untrusted: Value::Null, ..spec.overlaid(keys.clone()).ok()? };
    plain.problems.retain(|it| it.lacks.as_ref().is_none_or(|name| values.get(name).is_none_or(Vec::is_empty)));
    plain.ready.take_if(|_| plain.problems.iter().any(|it| it.lacks.is_some()));
    serde_json::from_value(fill(serde_json::to_value(plain).ok()?, values)?).ok()
}

/// Replaces `${name}` in every string. In an array, a lone placeholder becomes one element per path;
/// elsewhere paths are joined as in `PATH`. A string whose placeholder has no value is left out.
fn fill(value: Value, values: &Fillings) -> Option<Value> {
    let lone = |item: &Value| values.get(item.as_str()?.strip_prefix("${")?.strip_suffix('}')?);
    Some(match value {
        Value::String(text) => {
            let mut pieces = text.split("${");
            let mut filled = pieces.next()?.to_owned();
            for piece in pieces {
                match piece.split_once('}').and_then(|(name, rest)| Some((values.get(name)?, rest))) {
                    Some((paths, _)) if paths.is_empty() => return None,
                    Some((paths, rest)) if paths.len() == 1 => filled.extend([&paths[0].to_string_lossy(), rest]),
                    Some((paths, rest)) => filled.extend([&std::env::join_paths(paths).ok()?.to_string_lossy(), rest]),
                    None => filled.extend(["${", piece]),
                }
            }
            filled.into()
        }
        Value::Array(items) => {
            let spliced = |item: Value| match lone(&item) {
                Some(paths) => paths.iter().map(|path| path.to_string_lossy().into()).collect(),
                None => Vec::from_iter(fill(item, values)),
            };
            items.into_iter().flat_map(spliced).collect()
        }
        Value::Object(entries) => {
            entries.into_iter().filter_map(|(key, value)| Some((key, fill(value, values)?))).collect()
        }
        other => other,
    })
}
