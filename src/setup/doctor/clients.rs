//! The faults in MCP clients' project configs, which a client reports only as a server that failed to start.

use std::path::is_separator;

use crate::base::model::{Client, Fault, FaultKind};
use crate::base::process;
use crate::query::Query;
use crate::setup::clients::ClientConfig;

pub(super) fn faults(query: &Query) -> impl Iterator<Item = Fault> {
    let is_there = |client: &Client| query.snapshot.root.join(client.config_path()).symlink_metadata().is_ok();
    Client::ALL.into_iter().filter(is_there).flat_map(|client| faults_of(query, client))
}

fn faults_of(query: &Query, client: Client) -> Vec<Fault> {
    let init = format!("run `symnav init --client {client}`");
    let config = match ClientConfig::read(client, &query.snapshot.root) {
        Ok(config) => config,
        Err(why) => return vec![Fault::warning(FaultKind::Client, why.message, format!("correct it, and {init}"))],
    };
    let mend = if config.starts_symnav() { init } else { format!("correct the entry, or delete it and {init}") };
    // The client fills in variables.
    let program = config.command().filter(|it| !it.contains('$'));
    let absent = program.and_then(|program| {
        let starts = |why| format!("{} starts {program}, which {why}", client.config_path());
        if program.contains(is_separator) {
            let is_there = query.snapshot.root.join(program).exists();
            (!is_there).then(|| Fault::error(FaultKind::Client, starts("does not exist"), mend))
        } else {
            // The client may have another `PATH`.
            let is_there = process::find(program, &query.request.env).is_some();
            (!is_there).then(|| Fault::warning(FaultKind::Client, starts("is not on PATH"), mend))
        }
    });
    let no_server = config.lacks_subcommand().then(|| {
        let message = format!("{} starts symnav without `mcp`", client.config_path());
        Fault::error(FaultKind::Client, message, "put `mcp` first in the entry's `args`")
    });
    let caution = |it| Fault::warning(FaultKind::Client, it, "correct that, if the client does not list symnav");
    absent.into_iter().chain(no_server).chain(config.cautions().into_iter().map(caution)).collect()
}
