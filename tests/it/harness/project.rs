//! A throwaway git repository with a `SYMNAV_HOME` of its own, and the commands that run in it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::{env, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

use super::mode::Mode;
use super::{Answer, Client, Failure, PATIENCE, QUERY_TIMEOUT, Server, in_repository, toolchains};

pub(crate) struct Project {
    sandbox: TempDir,
    root: PathBuf,
    variables: Vec<(String, OsString)>,
    mode: Mode,
}

/// What a finished command left behind. `code` is `None` if a signal ended it.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    /// A repository named `demo`, with these files committed.
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        Self::named("demo", files)
    }

    pub(crate) fn named(name: &str, files: &[(&str, &str)]) -> Self {
        let project = Self::folder(name);
        project.git(&["init", "--initial-branch=main"]);
        for (path, text) in files {
            project.write(path, text);
        }
        project.commit();
        project
    }

    /// An empty folder that is no repository, to hold several.
    pub(crate) fn folder(name: &str) -> Self {
        // The default prefix would hide the folder, and some servers skip hidden folders.
        let sandbox = TempDir::with_prefix("symnav-test-").unwrap();
        let root = sandbox.path().join(name);
        // The test runner names each test's thread after the test.
        let mode = Mode::of_test(thread::current().name().unwrap_or_default());
        let project = Self { sandbox, root, variables: Vec::new(), mode };
        fs::create_dir(&project.root).unwrap();
        fs::create_dir(project.home()).unwrap();
        let servers = in_repository(".tools/home/servers");
        symlink(servers, project.home().join("servers")).unwrap();
        project
    }

    /// Chooses the server for its language in every later command.
    pub(crate) fn served_by(self, server: Server) -> Self {
        (server.prepare)(&self);
        self.with_variable(server.language.variable, server.name)
    }

    pub(crate) fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// For a test that needs each command to do its own work.
    pub(crate) fn without_daemon(mut self) -> Self {
        self.mode = Mode::Alone;
        self
    }

    /// For a test of the daemon itself.
    pub(crate) fn with_daemon(mut self) -> Self {
        self.mode = Mode::DaemonUnderTest;
        self
    }

    /// Uninstalls the servers, and leaves on `PATH` only git and what a test puts in `../bin`.
    pub(crate) fn without_servers(self) -> Self {
        fs::remove_file(self.home().join("servers")).unwrap();
        let git = env::split_paths(&env::var_os("PATH").unwrap())
            .map(|folder| folder.join("git"))
            .find(|path| path.is_file())
            .expect("git is on PATH");
        self.link("../bin/git", git);
        let bin = self.beside("bin");
        self.with_variable("PATH", bin)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The project's `SYMNAV_HOME`.
    pub(crate) fn home(&self) -> PathBuf {
        self.beside("state")
    }

    /// A path outside the repository that is cleaned up with it. It is the same as `../name`.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.sandbox.path().join(name)
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::write(self.prepare(path.as_ref()), content).unwrap();
    }

    /// Writes a file in which `${root}` stands for the absolute path of the root.
    pub(crate) fn write_template(&self, path: &str, text: &str) {
        self.write(path, text.replace("${root}", self.root.to_str().unwrap()));
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.prepare(path.as_ref())).unwrap();
    }

    /// Adds or overrides a server in the user's own configuration.
    pub(crate) fn configure_server(&self, name: &str, config: &str) {
        self.write(self.home().join(format!("lsp-configs/{name}.toml")), config);
    }

    pub(crate) fn commit(&self) {
        self.commit_in(".");
    }

    pub(crate) fn commit_in(&self, repo: &str) {
        self.git(&["-C", repo, "add", "--all"]);
        self.git(&["-C", repo, "commit", "--allow-empty", "--message=Change"]);
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        let mut git = self.isolated("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        let output = Output::of(git.args(args));
        assert_eq!(output.code, Some(0), "git {args:?}: {output:#?}");
        output.stdout
    }

    /// Asserts that the files are those of the last commit, with not even an empty folder added.
    #[track_caller]
    pub(crate) fn assert_untouched(&self) {
        assert_eq!(self.git(&["status", "--porcelain", "--ignored"]), "");
        assert_eq!(self.git(&["clean", "--dry-run", "-dx"]), "");
    }

    /// A command that runs in the root and sees none of the developer's own settings.
    pub(crate) fn isolated(&self, program: impl AsRef<OsStr>) -> Command {
        const SETTINGS: [&str; 5] = ["SYMNAV_", "GIT_", "VIRTUAL_ENV", "CONDA_", "PYTHONPATH"];
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if SETTINGS.iter().any(|prefix| text.starts_with(prefix)) {
                command.env_remove(&name);
            }
        }
        toolchains::provide(&mut command);
        command
            .current_dir(&self.root)
            .env("SYMNAV_HOME", self.home())
            .env("SYMNAV_NO_DAEMON", if self.mode == Mode::Alone { "1" } else { "0" })
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn symnav(&self) -> Command {
        self.isolated(env!("CARGO_BIN_EXE_symnav"))
    }

    /// Runs symnav with exactly these arguments.
    #[track_caller]
    pub(crate) fn run(&self, args: &[&str]) -> Output {
        Output::of(self.symnav().args(args))
    }

    /// The JSON answer of a command that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let output = self.run_for_json(args);
        assert_eq!(output.code, Some(0), "symnav {args:?}: {output:#?}");
        output.json()
    }

    /// The answer of an audited query that must succeed.
    #[track_caller]
    pub(crate) fn ask(&self, args: &[&str]) -> Answer {
        Answer::from_json(&self.json(args))
    }

    /// The error of a command that must fail with this kind, and with the exit status of the kind.
    #[track_caller]
    pub(crate) fn expect_error(&self, kind: &str, args: &[&str]) -> Failure {
        let code = match kind {
            "not_found" | "ambiguous" | "refused" => 1,
            _ => 2,
        };
        let output = self.run_for_json(args);
        assert_eq!(output.code, Some(code), "symnav {args:?}: {output:#?}");
        let failure = Failure::from_json(&output.json());
        assert_eq!(failure.kind, kind, "symnav {args:?}: {failure:#?}");
        failure
    }

    /// Starts `symnav mcp` in the root and shakes hands with it.
    pub(crate) fn mcp(&self) -> Client {
        let mut client = Client::spawn(self.symnav());
        client.initialize();
        client
    }

    /// Where symnav finds a server, which must be installed.
    #[track_caller]
    pub(crate) fn server_path(&self, name: &str) -> String {
        let list = self.json(&["servers", "list"]);
        let mut servers = list["servers"].as_array().into_iter().flatten();
        let server = servers.find(|server| server["name"] == name);
        let Some(path) = server.and_then(|server| server["path"].as_str()) else {
            panic!("{name} is not installed; the test command in the README installs it");
        };
        path.to_owned()
    }

    #[track_caller]
    fn run_for_json(&self, args: &[&str]) -> Output {
        let mut command = self.symnav();
        command.arg("--json");
        if !args.contains(&"--timeout") {
            command.arg("--timeout").arg(QUERY_TIMEOUT.to_string());
        }
        Output::of(command.args(args))
    }

    fn prepare(&self, path: &Path) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // The first command that looks for a daemon makes this folder.
        if self.mode == Mode::Alone || !self.home().join("run").exists() {
            return;
        }
        let stopped = self.symnav().current_dir(self.sandbox.path()).args(["daemon", "stop", "--json"]).output();
        // A command that gets no daemon works alone without a word, and the test would pass all the same.
        if self.mode == Mode::Daemon && !thread::panicking() {
            let stopped = stopped.unwrap();
            let last: Value = serde_json::from_slice(&stopped.stdout).unwrap_or_default();
            assert!(last["calls"].as_u64() > Some(0), "no daemon answered the questions: {stopped:?}");
        }
    }
}

impl Output {
    /// Runs a command to its end. One that hangs is killed, and fails the test.
    #[track_caller]
    pub(crate) fn of(command: &mut Command) -> Self {
        Self::with_input(command, Stdio::null())
    }

    #[track_caller]
    pub(crate) fn with_input(command: &mut Command, input: impl Into<Stdio>) -> Self {
        let mut stderr = tempfile::tempfile().unwrap();
        let mut child =
            command.stdin(input).stdout(Stdio::piped()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let stdout = child.stdout.take().unwrap();
        let (sender, closed) = mpsc::channel();
        thread::spawn(move || sender.send(io::read_to_string(stdout).unwrap()));

        let stdout = closed.recv_timeout(PATIENCE);
        if stdout.is_err() {
            child.kill().unwrap();
        }
        let code = child.wait().unwrap().code();
        stderr.rewind().unwrap();
        let stderr = io::read_to_string(stderr).unwrap();
        let Ok(stdout) = stdout else {
            panic!("{command:?} did not finish\n{stderr}");
        };
        Self { code, stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
