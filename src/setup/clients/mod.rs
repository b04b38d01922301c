//! Puts symnav's entry into an MCP client's project config, and changes no other byte of it.

mod json;
mod toml;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::config::with_paste_hint;
use crate::base::model::{Client, Environment, Error, ErrorKind, Outcome, Result};
use crate::base::os::{Keeping, write_whole};
use crate::base::process;
use crate::base::text::Saved;
use crate::edit;

const NAME: &str = "symnav";
/// Larger than any config that a person wrote.
const MAX_BYTES: u64 = 4 << 20;
const TABLES: [&str; 3] = ["mcpServers", "servers", "mcp_servers"];

/// How a client is to start symnav.
pub struct Invocation {
    pub program: String,
    pub env: BTreeMap<String, String>,
}

/// A client's config as it is on disk, which may be not at all.
pub struct ClientConfig {
    client: Client,
    /// With its links resolved.
    pub path: PathBuf,
    bytes: Option<Vec<u8>>,
    text: String,
    content: Value,
}

/// What registering would do to a config.
pub struct ConfigEdit {
    pub outcome: Outcome,
    pub notes: Vec<String>,
    text: String,
}

/// A value for the place that these keys lead to.
type KeyedValue<'a> = (Vec<&'a str>, Value);

/// A line, and what is wrong on it.
type Flaw = (usize, String);

impl ClientConfig {
    /// Fails, with the file and line, unless symnav's entry can be put into it.
    pub fn read(client: Client, root: &Path) -> Result<ClientConfig> {
        let refuse =
            |why: &dyn std::fmt::Display| ErrorKind::Config.because(format!("{}: {why}", client.config_path()));
        let path = resolve(&root.join(client.config_path())).map_err(|why| refuse(&why))?;
        let bytes = match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
                return Err(refuse(&"it is not a plain file of at most 4 MiB"));
            }
            _ => Some(fs::read(&path).map_err(|why| refuse(&why))?),
        };
        let saved = Saved::read(bytes.as_deref().unwrap_or_default());
        let text = saved.ok_or_else(|| refuse(&"its encoding is damaged; save it as UTF-8"))?.text;
        let content = parse(client, &text).map_err(|flaw| located(client, flaw))?;
        let table = table(client);
        for (key, value) in [(table, content.get(table)), (NAME, content[table].get(NAME))] {
            if value.is_some_and(|it| !it.is_object()) {
                return Err(located(client, (line_of(&text, key), format!("`{key}` must hold keys and values"))));
            }
        }
        Ok(ClientConfig { client, path, bytes, text, content })
    }

    /// The program that symnav's entry starts.
    pub fn command(&self) -> Option<&str> {
        self.entry()["command"].as_str()
    }

    /// Whether the entry starts symnav itself, by its bare name or an absolute path.
    pub fn starts_symnav(&self) -> bool {
        let is_symnav = |path: &Path| path.is_absolute() && path.file_stem().is_some_and(|it| it == NAME);
        self.command().is_some_and(|it| it == NAME || is_symnav(Path::new(it)))
    }

    /// Whether the entry starts symnav, but not as an MCP server.
    pub fn lacks_subcommand(&self) -> bool {
        self.starts_symnav() && !self.arguments().any(|it| it == "mcp")
    }

    fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.entry()["args"].as_array().into_iter().flatten()
    }

    /// An entry that is there keeps its arguments and settings, and one that starts symnav in another way stays whole.
    pub fn register(&self, invocation: &Invocation, env: &Environment) -> Result<ConfigEdit> {
        let (entry, mut notes) = (self.entry(), self.cautions());
        let is_remote = ["url", "httpUrl"].iter().any(|key| entry.get(key).is_some());
        let mut wanted = self::entry(self.client, invocation);
        match self.command() {
            Some(command) if command == invocation.program || self.starts_symnav() => {
                // A bare name that works is how a team shares one config.
                let is_shared = command == NAME && process::find(NAME, env).is_some();
                let is_set = |key: &str| match key {
                    "args" => self.arguments().next().is_none(),
                    "command" | "env" => !is_shared,
                    _ => false,
                };
                wanted.as_object_mut().into_iter().for_each(|it| it.retain(|key, _| is_set(key)));
            }
            None if !is_remote => {}
            command => {
                let way = command.map_or("connects to a URL".to_owned(), |it| format!("runs `{it}`"));
                notes.push(format!("its entry `{NAME}` {way}, and was kept; delete it to have one written"));
                return Ok(ConfigEdit { outcome: Outcome::Unchanged, notes, text: self.text.clone() });
            }
        }
        if self.lacks_subcommand() && wanted.get("args").is_none() {
            notes.push(format!("the `args` of its entry `{NAME}` lack `mcp`, and were kept"));
        }
        let mut assignments = Vec::new();
        differences(entry, &wanted, &[table(self.client), NAME], &mut assignments);
        let outcome = match entry {
            Value::Null => Outcome::Added,
            _ if assignments.is_empty() => Outcome::Unchanged,
            _ => Outcome::Updated,
        };
        Ok(ConfigEdit { outcome, notes, text: assign(self.client, &self.text, &assignments)? })
    }

    /// Writes in one step, unless the file has changed since it was read.
    pub fn write(&self, change: &ConfigEdit) -> Result<()> {
        let write = || {
            let Some(before) = &self.bytes else {
                return write_whole(&self.path, change.text.as_bytes(), Keeping::NewForUser);
            };
            let after = Saved::read(before).and_then(|saved| saved.encode(&change.text));
            let after = after.ok_or_else(|| io::Error::other("its encoding lacks a character; save it as UTF-8"))?;
            edit::check_writable(&self.path, &edit::hash(before))?;
            edit::replace(&self.path, &after, &mut || Ok(()))
        };
        write().map_err(|why| ErrorKind::Failure.because(format!("cannot write {}: {why}", self.client.config_path())))
    }

    /// What symnav can read in the file, and the client may not.
    pub fn cautions(&self) -> Vec<String> {
        let (client, table) = (self.client, table(self.client));
        let is_utf8 = |bytes: &Vec<u8>| std::str::from_utf8(bytes).is_ok() && !bytes.contains(&0);
        let encoding = self.bytes.as_ref().filter(|it| !is_utf8(it)).map(|_| (1, "a file that is not UTF-8"));
        let has_mark = self.bytes.as_ref().is_some_and(|it| it.starts_with("\u{feff}".as_bytes()));
        let mark = (has_mark && matches!(client, Client::Claude | Client::Gemini)).then_some((1, "a byte order mark"));
        let syntax = match client {
            Client::Claude => json::comment(&self.text).or_else(|| json::trailing_comma(&self.text)),
            Client::Gemini => json::trailing_comma(&self.text),
            Client::Cursor | Client::VsCode | Client::Codex => None,
        };
        let refused = encoding.into_iter().chain(mark).chain(syntax);
        let refused = refused.map(|(line, what)| (line, format!("{} may refuse {what}", client.title())));
        let is_near =
            |key: &&String| *key != table && (TABLES.contains(&key.as_str()) || strsim::osa_distance(key, table) <= 2);
        let strays = self.content.as_object().into_iter().flat_map(|it| it.keys()).filter(is_near).map(|key| {
            (line_of(&self.text, key), format!("{} does not read `{key}`; did you mean `{table}`?", client.title()))
        });
        refused.chain(strays).map(|flaw| located(client, flaw).message).collect()
    }

    fn entry(&self) -> &Value {
        &self.content[table(self.client)][NAME]
    }
}

/// A whole config with only symnav's entry.
pub fn snippet(client: Client, invocation: &Invocation) -> Result<String> {
    assign(client, "", &[(vec![table(client), NAME], entry(client, invocation))])
}

fn table(client: Client) -> &'static str {
    match client {
        Client::Claude | Client::Cursor | Client::Gemini => "mcpServers",
        Client::VsCode => "servers",
        Client::Codex => "mcp_servers",
    }
}

fn entry(client: Client, Invocation { program, env }: &Invocation) -> Value {
    // No entry names the root, so that its copy in another worktree serves that one. An editor may start a
    // server in the home folder, and has a variable for the project's.
    let mut entry = match client {
        Client::Claude => json!({"type": "stdio", "command": program, "args": ["mcp"]}),
        Client::Cursor | Client::VsCode => {
            json!({"type": "stdio", "command": program, "args": ["mcp", "-C", "${workspaceFolder}"]})
        }
        Client::Codex | Client::Gemini => json!({"command": program, "args": ["mcp"]}),
    };
    if !env.is_empty() {
        entry["env"] = json!(env);
    }
    entry
}

/// Adds the fewest assignments after which `found` has all that `wanted` has.
fn differences<'a>(found: &Value, wanted: &'a Value, keys: &[&'a str], assignments: &mut Vec<KeyedValue<'a>>) {
    match wanted.as_object().filter(|_| found.is_object()) {
        Some(members) => {
            for (key, member) in members {
                differences(&found[key], member, &[keys, &[key]].concat(), assignments);
            }
        }
        None if found == wanted => {}
        None => assignments.push((keys.to_vec(), wanted.clone())),
    }
}

fn parse(client: Client, text: &str) -> Result<Value, Flaw> {
    let parsed = if client == Client::Codex { toml::parse(text) } else { json::parse(text) };
    parsed.map_err(|(line, why)| (line, with_paste_hint(&why, text.lines().nth(line - 1).unwrap_or_default())))
}

fn assign(client: Client, text: &str, assignments: &[KeyedValue]) -> Result<String> {
    let edit = if client == Client::Codex { toml::assign } else { json::assign };
    let edited = edit(text, assignments).map(|edited| with_line_ends_of(text, &edited));
    // The user's file must not suffer for a layout that the libraries get wrong.
    let mut expected = parse(client, text).map_err(|flaw| located(client, flaw))?;
    for (keys, value) in assignments {
        *keys.iter().fold(&mut expected, |place, key| &mut place[key]) = value.clone();
    }
    edited.filter(|it| parse(client, it).is_ok_and(|found| found == expected)).ok_or_else(|| {
        let why = "its layout cannot be kept; copy the entry from `symnav init --print`";
        ErrorKind::Failure.because(format!("{}: {why}", client.config_path()))
    })
}

/// Lines before and after the edit keep their own ends, and the rest get that of the first line.
fn with_line_ends_of(original: &str, edited: &str) -> String {
    let [old, new] = [original, edited].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let is_same =
        |(old, new): &(&&str, &&str)| old.ends_with('\n') == new.ends_with('\n') && old.lines().eq(new.lines());
    let head = old.iter().zip(&new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let end = if old.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let middle = new[head..new.len() - tail].concat().replace("\r\n", "\n").replace('\n', end);
    old[..head].concat() + &middle + &old[old.len() - tail..].concat()
}

/// Where a key is first written.
fn line_of(text: &str, key: &str) -> usize {
    let starts_bare = |line: &str| line.trim_start_matches([' ', '\t', '[']).starts_with(key);
    text.lines().position(|line| line.contains(&format!("\"{key}\"")) || starts_bare(line)).unwrap_or(0) + 1
}

fn located(client: Client, (line, why): Flaw) -> Error {
    ErrorKind::Config.because(format!("{}:{line}: {why}", client.config_path()))
}

/// `path` with its links resolved, though its last parts need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (dunce::canonicalize(path), path.parent().zip(path.file_name())) {
        (Err(_), _) if path.is_symlink() => Err(io::Error::other("it is behind a link that leads nowhere")),
        (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(folder)?.join(name))
        }
        (real, _) => real,
    }
}
