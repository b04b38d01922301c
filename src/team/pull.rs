//! `scip pull`, and the pull that a question makes by itself and goes on without when it fails.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::follow::{Follower, follow};
use super::remote::Remote;
use super::{Unserved, remotes};
use crate::base::budget::{Budget, Progress};
use crate::base::config::{Config, Home};
use crate::base::model::{Cause, Environment, Error, ErrorKind, Indexes, NotSearched, Request, Result};
use crate::base::text::stable_hash;
use crate::workspace;

/// How long the indexes of the config's remote are taken to be current, and how long after a failure.
const FRESH: Duration = Duration::from_mins(10);
const RETRY: Duration = Duration::from_mins(1);

/// What a question must say about the team's indexes.
#[derive(Default)]
pub struct Freshness {
    /// Says that they may be out of date.
    pub note: Option<String>,
    pub missing: Vec<NotSearched>,
}

/// With no address, it is the config's `remote`.
pub async fn pull(dir: &Path, env: &Environment, address: Option<&str>, progress: &Progress) -> Result<Indexes> {
    let root = workspace::find_root(&workspace::real_dir(dir)?, env).ok();
    let config = Config::load(root.as_deref(), env)?;
    let hint = if config.withheld.iter().any(|it| it == "remote") {
        "run `symnav trust` to use the one in symnav.toml"
    } else {
        "name one, or set `remote` in symnav.toml"
    };
    let address = address
        .or(config.remote.as_deref())
        .ok_or_else(|| ErrorKind::Usage.because(format!("there is no remote; {hint}")))?;
    let remote = Remote::at(address, dir, env)?;
    progress(&format!("pulling from {}", remote.name()), None);
    let outcome = pull_from(&remote, &config.home, env, config.index_limit).await;
    record(&stamp(&config.home, address), outcome.as_ref().err());
    outcome
}

async fn pull_from(remote: &Remote, home: &Home, env: &Environment, limit: u64) -> Result<Indexes> {
    let followed = follow(remote, home, env, limit, Follower::User).await?;
    remotes::record(home, remote.name(), &followed.missing)?;
    followed.failure().map_or(Ok(followed.pulled), Err)
}

/// Pulls from the config's remote if that is due, for as long as a question can spare.
pub fn keep_up(config: &Config, root: &Path, request: &Request, budget: &Budget, unserved: &Unserved) -> Freshness {
    // A team's server follows its store, and the remote that its checkouts name is usually itself.
    if request.confined_to.is_some() {
        return Freshness { note: None, missing: unserved.lock().clone() };
    }
    let mut freshness = match &config.remote {
        _ if config.withheld.iter().any(|it| it == "remote") => {
            let reason = "symnav.toml names a remote, and is not trusted; run `symnav trust`";
            Freshness { note: None, missing: vec![whole_team(reason.to_owned())] }
        }
        Some(address) => pull_if_due(address, config, root, request, budget),
        None => Freshness::default(),
    };
    freshness.missing.extend(remotes::missing(&config.home).unwrap_or_else(|why| vec![whole_team(why.message)]));
    freshness
}

pub(super) fn whole_team(reason: String) -> NotSearched {
    NotSearched { repo: "the team's repos".to_owned(), reason }
}

fn pull_if_due(address: &str, config: &Config, root: &Path, request: &Request, budget: &Budget) -> Freshness {
    let stamp = stamp(&config.home, address);
    let age =
        |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok().map(|it| it.elapsed().unwrap_or_default());
    let failure = stamp.with_extension("failed");
    if age(&stamp).is_none_or(|it| it > FRESH) && age(&failure).is_none_or(|it| it > RETRY) {
        budget.report("pulling the team's indexes");
        record(&stamp, Some(&ErrorKind::Failure.because("the pull has not finished; `symnav scip pull` waits for it")));
        let (remote, home, limit, mark) =
            (Remote::at(address, root, &request.env), config.home.clone(), config.index_limit, stamp.clone());
        let env = request.env.clone();
        let pull = tokio::spawn(async move {
            record(&mark, async { pull_from(&remote?, &home, &env, limit).await }.await.err().as_ref());
        });
        // With indexes at hand, a question is not kept waiting for newer ones.
        let patience = if stamp.exists() { Duration::from_secs(2) } else { Duration::MAX };
        budget.wait(async { tokio::time::timeout(patience.min(budget.remaining() / 2), pull).await });
    }
    let Ok(why) = fs::read_to_string(&failure) else { return Freshness::default() };
    let Some(age) = age(&stamp) else { return Freshness { note: None, missing: vec![whole_team(why)] } };
    let age = crate::base::model::count(age.as_secs() as usize / 60, "minute");
    // Being offline passes by itself, and a store that is not there does not.
    let absence = fs::read_to_string(stamp.with_extension("absent")).ok();
    Freshness {
        note: Some(format!("the team's indexes were last pulled {age} ago: {why}")),
        missing: Vec::from_iter(absence.map(|why| whole_team(format!("what is new since the last pull: {why}")))),
    }
}

/// A file whose time is that of the last pull that succeeded. Beside it may be one with the last failure, and one
/// with the last that found no store.
fn stamp(home: &Home, address: &str) -> PathBuf {
    home.data()
        .join("scip")
        .join("pulls")
        .join(format!("{:016x}", stable_hash(address.trim_end_matches('/').as_bytes())))
}

fn record(stamp: &Path, failure: Option<&Error>) {
    fs::create_dir_all(stamp.parent().unwrap_or(stamp)).ok();
    let [failed, absent] = ["failed", "absent"].map(|it| stamp.with_extension(it));
    if let Some(why) = failure {
        fs::write(failed, &why.message).ok();
        if why.cause == Cause::NoStore {
            fs::write(absent, &why.message).ok();
        }
    } else if fs::write(stamp, "pulled").is_ok() {
        fs::remove_file(failed).ok();
        fs::remove_file(absent).ok();
    }
}
