//! Stands between a server's output and async-lsp, whose loop ends at the first thing that it cannot
//! parse, and stops reading while it waits to write.

use std::io;

use futures::channel::mpsc::UnboundedSender;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const MAX_LINE_BYTES: u64 = 64 << 10;
const PARSE_ERROR: i64 = -32700;

/// Forwards each message in `output` in a form that async-lsp accepts, and skips everything else.
pub(super) async fn reframe(output: impl AsyncRead + Unpin, messages: UnboundedSender<io::Result<Vec<u8>>>) {
    let mut output = BufReader::with_capacity(1 << 16, output);
    while let Some(body) = next_body(&mut output).await.transpose() {
        let frame = match body.map(|body| normalise(&body).map(|message| message.to_string())) {
            Ok(None) => continue,
            Ok(Some(message)) => Ok(format!("Content-Length: {}\r\n\r\n{message}", message.len()).into_bytes()),
            Err(error) => Err(error),
        };
        let failed = frame.is_err();
        if messages.unbounded_send(frame).is_err() || failed {
            return;
        }
    }
}

/// Reads a line into `line`, or a part of a very long one, and says whether there was any.
pub(super) async fn next_line(input: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    Ok(input.take(MAX_LINE_BYTES).read_until(b'\n', line).await? > 0)
}

async fn next_body(output: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut length) = (Vec::new(), None);
    while next_line(output, &mut line).await? {
        // A banner with no line end runs straight into the first header.
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        } else if let Some(length) = length.filter(|_| header.trim().is_empty()) {
            if length > MAX_MESSAGE_BYTES {
                return Err(io::Error::other(format!("it sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20)));
            }
            let mut body = Vec::new();
            output.take(length).read_to_end(&mut body).await?;
            return Ok(Some(body));
        }
    }
    Ok(None)
}

fn normalise(body: &[u8]) -> Option<Value> {
    /// Reading only these two fields survives what a full parse cannot: deep nesting and lone surrogates.
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<Value>,
        method: Option<String>,
    }

    let mut message = serde_json::from_slice::<Value>(body).ok().filter(Value::is_object).or_else(|| {
        let Envelope { id, method } = serde_json::from_str(&String::from_utf8_lossy(body)).ok()?;
        Some(json!({"id": id, "method": method, "error": {"code": PARSE_ERROR, "message": "its reply is not valid JSON"}}))
    })?;
    let number = message["id"].as_f64().or_else(|| message["id"].as_str()?.parse().ok()).map(|id| id as i32);
    if message["method"].is_string() {
        let mut call =
            json!({"jsonrpc": "2.0", "method": message["method"].take(), "params": message["params"].take()});
        match message["id"].take() {
            Value::Null => {}
            id @ Value::String(_) => call["id"] = id,
            _ => call["id"] = number?.into(),
        }
        return Some(call);
    }
    Some(match &message["error"] {
        Value::Null => json!({"jsonrpc": "2.0", "id": number?, "result": message["result"].take()}),
        error => {
            let code = error.get("code").and_then(Value::as_i64).unwrap_or(PARSE_ERROR) as i32;
            let text = error.get("message").and_then(Value::as_str).unwrap_or("no reason given");
            json!({"jsonrpc": "2.0", "id": number?, "error": {"code": code, "message": text}})
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_envelopes_are_repaired_or_dropped() {
        let repaired = |body: &str| normalise(body.as_bytes());
        assert_eq!(repaired(r#"{"id": 3.0}"#), Some(json!({"jsonrpc": "2.0", "id": 3, "result": null})));
        assert_eq!(repaired(r#"{"id": null, "error": {"code": 1, "message": "?"}}"#), None);
        assert_eq!(repaired("not JSON"), None);
        let deep = format!(r#"{{"id": 4, "result": {}{}}}"#, "[".repeat(200), "]".repeat(200));
        for body in [&deep, r#"{"id": 4, "result": "\ud800"}"#] {
            let failed = repaired(body).unwrap();
            assert_eq!((&failed["id"], &failed["error"]["code"]), (&json!(4), &json!(PARSE_ERROR)));
        }
    }
}
