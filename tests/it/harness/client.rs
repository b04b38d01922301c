//! A small MCP client that can also be rude: it overlaps calls, cancels them and hangs up.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use serde_json::{Value, json};

use super::{Answer, PATIENCE, QUERY_TIMEOUT};

/// One `symnav mcp` process. Dropping the client ends it.
pub(crate) struct Client {
    child: Child,
    lines: Receiver<String>,
    /// Messages that arrived while the test waited for another.
    unclaimed: Vec<Value>,
    last_id: u64,
}

/// The result of a tool call.
#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) is_error: bool,
    pub(crate) text: String,
}

impl Client {
    /// Starts the process and leaves the handshake to the caller.
    pub(crate) fn spawn(mut symnav: Command) -> Self {
        symnav.arg("mcp").stdin(Stdio::piped());
        let mut child = symnav.stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = stdout.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Self { child, lines, unclaimed: Vec::new(), last_id: 0 }
    }

    /// Shakes hands, and returns what the server says of itself.
    pub(crate) fn initialize(&mut self) -> Value {
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "symnav-tests", "version": "0"},
        });
        let mut response = self.request("initialize", &hello);
        assert!(response["result"].is_object(), "{response:#}");
        self.notify("notifications/initialized", &json!({}));
        response["result"].take()
    }

    /// The JSON answer of `references`, which must succeed.
    #[track_caller]
    pub(crate) fn references(&mut self, target: &str) -> Answer {
        let id = self.start_references(target);
        self.reply(id).answer()
    }

    pub(crate) fn start_references(&mut self, target: &str) -> u64 {
        let arguments = json!({"target": target, "format": "json", "timeout": QUERY_TIMEOUT});
        self.start_call("references", &arguments)
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Reply {
        let id = self.start_call(tool, arguments);
        self.reply(id)
    }

    pub(crate) fn start_call(&mut self, tool: &str, arguments: &Value) -> u64 {
        self.start_request("tools/call", &json!({"name": tool, "arguments": arguments}))
    }

    /// Waits for the result of a tool call, which must be one piece of text and nothing else.
    #[track_caller]
    pub(crate) fn reply(&mut self, id: u64) -> Reply {
        let response = self.response(id);
        let result = &response["result"];
        let Some([content]) = result["content"].as_array().map(Vec::as_slice) else {
            panic!("expected one piece of content in {response:#}");
        };
        assert!(result["structuredContent"].is_null(), "{response:#}");
        Reply { is_error: result["isError"] == true, text: content["text"].as_str().expect("text content").to_owned() }
    }

    /// Sends a request and returns the whole response, be it a result or an error.
    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: &Value) -> Value {
        let id = self.start_request(method, params);
        self.response(id)
    }

    pub(crate) fn start_request(&mut self, method: &str, params: &Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        id
    }

    pub(crate) fn notify(&mut self, method: &str, params: &Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Waits for a notification, and returns its parameters.
    #[track_caller]
    pub(crate) fn notification(&mut self, method: &str) -> Value {
        self.receive(|message| message["method"] == method)["params"].take()
    }

    pub(crate) fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// Closes standard input and waits for the process, which is killed if it stays.
    pub(crate) fn hang_up(&mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return self.child.wait().unwrap(),
                Err(RecvTimeoutError::Timeout) => return self.kill(),
            }
        }
    }

    /// Ends the process with `SIGKILL`, so that it has no chance to clean up.
    pub(crate) fn kill(&mut self) -> ExitStatus {
        self.child.kill().unwrap();
        self.child.wait().unwrap()
    }

    fn send(&mut self, message: &Value) {
        let stdin = self.child.stdin.as_mut().expect("standard input is open");
        stdin.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unclaimed.iter().position(&wanted) {
                return self.unclaimed.remove(index);
            }
            let line = match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(error) => panic!("symnav mcp: {error}, after {:#?}", self.unclaimed),
            };
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            assert_eq!(message["jsonrpc"], "2.0", "not the protocol: {line}");
            self.unclaimed.push(message);
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if thread::panicking() {
            self.kill();
        } else {
            self.hang_up();
        }
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {}", self.text))
    }

    #[track_caller]
    pub(crate) fn answer(&self) -> Answer {
        assert!(!self.is_error, "{}", self.text);
        Answer::from_json(&self.json())
    }

    /// Asserts that the call failed with a message that holds each of these words.
    #[track_caller]
    pub(crate) fn assert_error_names(&self, words: &[&str]) {
        assert!(self.is_error, "expected an error: {}", self.text);
        for word in words {
            assert!(self.text.contains(word), "no `{word}` in: {}", self.text);
        }
    }
}
