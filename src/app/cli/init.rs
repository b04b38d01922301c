//! `init`: asks before each step that needs consent, and takes the steps in order.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::args::Init;
use super::{Printed, progress};
use crate::app::mcp::Defaults;
use crate::app::render::{self, Format};
use crate::base::budget::Budget;
use crate::base::model::{
    Answer, Client, IndexReport, Initialised, Installation, Outcome, Question, Request, Result, Status, count,
};
use crate::engine::Engine;
use crate::setup::{self, Setup};

const PATIENCE: Duration = Duration::from_hours(24);
const NOBODY_TO_ASK: &str = "there is no terminal to ask on, so steps were skipped; `symnav init --yes` takes them";

/// Who decides on a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Consent {
    Given,
    Ask,
    /// There is nobody to ask.
    Absent,
}

/// The status is 2 if a step failed, and 1 if no client has symnav in the end.
pub(super) async fn init(engine: &Arc<Engine>, options: Init, defaults: &Defaults, format: Format) -> Result<Printed> {
    let program = std::env::current_exe().context("cannot tell where symnav's executable is")?;
    let setup = Setup::new(&defaults.dir, &defaults.env, &program)?;
    let mut clients = if options.clients.is_empty() { setup.clients_in_use() } else { options.clients.clone() };
    clients.sort();
    clients.dedup();
    if options.print {
        let snippets = clients.into_iter().map(|client| setup.snippet(client)).collect::<Result<Vec<_>>>()?;
        return Ok(render::snippets(&snippets, format).into());
    }
    let consent = match options.yes {
        true => Consent::Given,
        false if io::stdin().is_terminal() && io::stderr().is_terminal() => Consent::Ask,
        false => Consent::Absent,
    };

    // Trust comes first, since a trusted config may choose other servers. `--yes` is too easily typed to grant it.
    let is_trusted = status(engine, defaults).await?.trusted;
    let offer = || format!("Trust {}? Servers may then run its code, such as build scripts.", setup.root.display());
    if !is_trusted && (options.trust || (consent == Consent::Ask && ask(&offer(), false))) {
        setup::trust(&setup.root, &defaults.env, true)?;
    }
    let servers = install(&setup, &status(engine, defaults).await?, defaults, consent).await?;
    let index = index(engine, defaults).await;
    let (index_error, index) = (index.as_ref().err().map(|it| it.message.clone()), index.ok());
    let register = |client: Client| {
        let offer = format!("Add symnav to {}, for {}?", client.config_path(), client.title());
        setup.register(client, || !options.clients.is_empty() || consent.to(&offer))
    };
    let clients: Vec<_> = clients.into_iter().map(register).collect();

    let Status { root, trusted, repos, languages, notes, .. } = status(engine, defaults).await?;
    let repos = repos.into_iter().map(|repo| repo.name).collect();
    let mut outcomes = servers.iter().map(|it| it.outcome).chain(clients.iter().map(|it| it.outcome));
    let unasked = consent == Consent::Absent && outcomes.any(|it| it == Outcome::Skipped);
    let notes = notes.into_iter().chain(setup.caution()).chain(unasked.then(|| NOBODY_TO_ASK.to_owned())).collect();
    let report = Initialised { root, trusted, repos, languages, servers, index, index_error, clients, notes };
    let status = if report.has_failures() { 2 } else { u8::from(!report.is_registered()) };
    Ok(Printed { text: render::initialised(&report, format), status })
}

/// One server that fails to install does not stop the others.
async fn install(
    setup: &Setup<'_>,
    status: &Status,
    defaults: &Defaults,
    consent: Consent,
) -> Result<Vec<Installation>> {
    let decide = |(name, files): (String, usize)| {
        let is_wanted = consent.to(&format!("Install the language server {name}, for {}?", count(files, "file")));
        (name, is_wanted)
    };
    let decided: Vec<_> = setup.missing_servers(&status.languages)?.into_iter().map(decide).collect();
    let install = async |(name, is_wanted): (String, bool)| {
        if !is_wanted {
            return Installation { name, outcome: Outcome::Skipped, error: None };
        }
        match setup::install_servers(&setup.root, &defaults.env, std::slice::from_ref(&name), &progress()).await {
            Ok(_) => Installation { name, outcome: Outcome::Added, error: None },
            Err(error) => Installation { name, outcome: Outcome::Failed, error: Some(error.message) },
        }
    };
    Ok(futures::future::join_all(decided.into_iter().map(install)).await)
}

async fn status(engine: &Arc<Engine>, defaults: &Defaults) -> Result<Status> {
    match &*answer(engine, defaults, Question::Status).await? {
        Answer::Status(status) => Ok(status.clone()),
        _ => unreachable!("that is the answer to this question"),
    }
}

async fn index(engine: &Arc<Engine>, defaults: &Defaults) -> Result<IndexReport> {
    match &*answer(engine, defaults, Question::Index { semantic: None }).await? {
        Answer::Index(report) => Ok(report.clone()),
        _ => unreachable!("that is the answer to this question"),
    }
}

async fn answer(engine: &Arc<Engine>, defaults: &Defaults, question: Question) -> Result<Arc<Answer>> {
    let request = Request { background: false, ..defaults.request(question) };
    engine.answer(request, Budget::new(PATIENCE, progress())).await
}

impl Consent {
    fn to(self, offer: &str) -> bool {
        self == Consent::Given || (self == Consent::Ask && ask(offer, true))
    }
}

/// The end of the input is a no.
fn ask(offer: &str, default: bool) -> bool {
    loop {
        write!(io::stderr(), "{offer} [{}] ", if default { "Y/n" } else { "y/N" }).ok();
        let Some(Ok(line)) = io::stdin().lines().next() else { return false };
        match line.trim().to_lowercase().as_str() {
            "" => return default,
            "y" | "yes" => return true,
            "n" | "no" => return false,
            _ => {}
        }
    }
}
