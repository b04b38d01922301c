//! The steps of `init` that are not questions: choosing servers to install, and registering with clients.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::clients::{self, ClientConfig, ConfigEdit, Invocation};
use crate::base::config::Config;
use crate::base::git::Git;
use crate::base::model::{
    Client, Environment, ErrorKind, LanguageStatus, Outcome, Registration, Result, Snippet, is_marginal,
};
use crate::base::process;
use crate::{lsp, workspace};

/// Clients pass on few variables of their own, and without these symnav would not find what `init` set up.
const STATE_VARIABLES: [&str; 3] = ["SYMNAV_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// A workspace that is being set up.
pub struct Setup<'a> {
    pub root: PathBuf,
    env: &'a Environment,
    invocation: Invocation,
}

impl<'a> Setup<'a> {
    /// `program` is symnav's own executable.
    pub fn new(dir: &Path, env: &'a Environment, program: &Path) -> Result<Setup<'a>> {
        let root = workspace::find_root(&workspace::real_dir(dir)?, env)?;
        // A package manager's link on `PATH` outlives the versioned folder that it leads to.
        let is_same = |link: &PathBuf| dunce::canonicalize(link).ok() == dunce::canonicalize(program).ok();
        let program = process::find("symnav", env).filter(is_same).unwrap_or_else(|| program.to_owned());
        let program = program.into_os_string().into_string().map_err(|path| {
            ErrorKind::Failure.because(format!("a config cannot name {}, which is not UTF-8", path.display()))
        })?;
        let names = if env.get(STATE_VARIABLES[0]).is_some() { &STATE_VARIABLES[..1] } else { &STATE_VARIABLES[1..] };
        let variables = names.iter().filter_map(|name| Some(((*name).to_owned(), env.get(name)?.to_owned())));
        Ok(Setup { root, env, invocation: Invocation { program, env: variables.collect() } })
    }

    /// The missing servers that are worth a download and whose installer is at hand, each with its files.
    pub fn missing_servers(&self, languages: &[LanguageStatus]) -> Result<BTreeMap<String, usize>> {
        let config = Config::load(Some(&self.root), self.env)?;
        let env = lsp::Suspects::new(&config.trust, self.env, None).removed_from(self.env, false);
        let mut missing = BTreeMap::new();
        for it in languages.iter().filter(|it| it.server.is_none()) {
            let servers = config.servers_for(it.language).into_iter();
            if let Some((name, _)) = servers
                .filter(|(_, spec)| config.may_start(spec) && spec.install.as_ref().is_some_and(|it| !it.proprietary))
                .find(|(_, spec)| lsp::can_install(spec, &env))
            {
                *missing.entry(name.to_owned()).or_default() += it.files;
            }
        }
        let all = languages.iter().map(|it| it.files).sum();
        missing.retain(|_, files| !is_marginal(*files, all));
        Ok(missing)
    }

    /// The clients that have left a trace in the workspace or in the home folder.
    pub fn clients_in_use(&self) -> Vec<Client> {
        let is_in_use = |client: &Client| {
            let folder = format!(".{client}");
            // Many repos have a `.vscode` for its other settings.
            self.root.join(client.config_path()).exists()
                || (*client != Client::VsCode && self.root.join(&folder).is_dir())
                || self.env.user_home().is_some_and(|home| home.join(&folder).is_dir())
        };
        let found: Vec<_> = Client::ALL.into_iter().filter(is_in_use).collect();
        // Other clients read that file too.
        if found.is_empty() { vec![Client::Claude] } else { found }
    }

    pub fn snippet(&self, client: Client) -> Result<Snippet> {
        Ok(Snippet { client, path: client.config_path(), config: clients::snippet(client, &self.invocation)? })
    }

    /// Asks `agrees` only if there is something to write.
    pub fn register(&self, client: Client, agrees: impl FnOnce() -> bool) -> Registration {
        let attempt = || -> Result<_> {
            let config = ClientConfig::read(client, &self.root)?;
            let change = config.register(&self.invocation, self.env)?;
            if change.outcome == Outcome::Unchanged {
                return Ok((change.outcome, change.notes));
            }
            self.check_link(client, &config)?;
            if !agrees() {
                return Ok((Outcome::Skipped, Vec::new()));
            }
            config.write(&change)?;
            let ConfigEdit { outcome, mut notes, .. } = change;
            if self.is_tracked(client) == Some(true) {
                notes.push(format!("git tracks {}, and the entry has a path of this machine", client.config_path()));
            }
            Ok((outcome, notes))
        };
        let (outcome, notes, error) = match attempt() {
            Ok((outcome, notes)) => (outcome, notes, None),
            Err(error) => (Outcome::Failed, Vec::new(), Some(error.message)),
        };
        Registration { client, path: client.config_path(), outcome, error, notes }
    }

    /// A warning if the executable is in a place that `uvx`, `pipx run` or the like will clear.
    pub fn caution(&self) -> Option<String> {
        let program = Path::new(&self.invocation.program);
        let is_cached = program.iter().any(|folder| folder == ".cache" || folder == "Caches");
        is_cached.then(|| {
            format!("{} is in a cache and may vanish; install symnav and run `symnav init` again", program.display())
        })
    }

    /// The user's own link is followed anywhere, but one that came with the repo must not aim a write outside it.
    /// Only git can tell the two apart.
    fn check_link(&self, client: Client, config: &ClientConfig) -> Result<()> {
        if config.path.starts_with(&self.root) || self.is_tracked(client) == Some(false) {
            return Ok(());
        }
        Err(ErrorKind::Refused.because(format!(
            "{}: a link in the repo leads outside it, to {}; copy the entry from `symnav init --print`",
            client.config_path(),
            config.path.display()
        )))
    }

    /// Whether git tracks the config, or a link in the place of its folder. Nothing, outside a checkout.
    fn is_tracked(&self, client: Client) -> Option<bool> {
        let path = self.root.join(client.config_path());
        Git::new(&self.root, self.env).tracked_files().map(|files| files.iter().any(|it| path.starts_with(it)))
    }
}
