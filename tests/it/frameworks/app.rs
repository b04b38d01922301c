//! An application of `apps/`, and the checks that take their truth from running it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::harness::{Output, Project, Server, in_repository};

pub(super) struct App {
    pub project: Project,
    /// It prints a line for each request, which starts with the function that makes it and the one that serves it.
    pub check: &'static [&'static str],
}

impl App {
    pub fn new(name: &str, server: impl Into<Option<Server>>, check: &'static [&'static str]) -> App {
        let text = fs::read_to_string(in_repository(&format!("tests/it/frameworks/apps/{name}.txt"))).unwrap();
        let project = Project::new(&[(".gitignore", "node_modules\n.svelte-kit\n.next\njars\nclasses\n")]);
        let project = server.into().into_iter().fold(project, Project::served_by);
        for file in format!("\n{text}").split("\n-- ").skip(1) {
            let (path, text) = file.split_once(" --").unwrap();
            project.write(path, format!("{}\n", text.trim_start()));
        }
        project.commit();
        App { project, check }
    }

    pub fn with_node_modules(self) -> App {
        self.with("node_modules", "web-frameworks/node_modules")
    }

    /// Links a folder of `.tools` into the application.
    pub fn with(self, name: &str, tool: &str) -> App {
        self.project.link(name, in_repository(&format!(".tools/{tool}")));
        self
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) {
        self.project.write(path, fs::read_to_string(self.project.root().join(path)).unwrap().replace(old, new));
    }

    #[track_caller]
    pub fn run(&self, command: &[&str]) -> String {
        let mut run = self.project.isolated(command[0]);
        let packages = [".tools/python-frameworks", ".tools/pytest"].map(in_repository);
        run.current_dir(self.project.root()).args(&command[1..]).env("PYTHONDONTWRITEBYTECODE", "1");
        let output = Output::of(run.env("PYTHONPATH", std::env::join_paths(packages).unwrap()));
        assert_eq!(output.code, Some(0), "{}{}", output.stdout, output.stderr);
        output.stdout
    }

    #[track_caller]
    pub fn assert_lists_the_same_routes(&self, lister: &[&str]) {
        let theirs: BTreeSet<_> = self.run(lister).lines().map(str::to_owned).collect();
        let answer = self.project.json(&["routes", "--limit=0"]);
        assert_eq!(BTreeSet::from_iter(labels(&answer["results"])), theirs);
        assert_eq!(answer["coverage"]["complete"], true, "{answer:#}");
    }

    /// The sure callers of each handler must be just the functions whose requests reach it.
    #[track_caller]
    pub fn assert_links_each_request(&self, count: usize) {
        let (output, mut truth) = (self.run(self.check), BTreeMap::<_, BTreeSet<_>>::new());
        for line in output.lines().filter(|line| !line.starts_with("System check")).take(count) {
            let mut words = line.split_whitespace();
            let (test, handler) = words.next().zip(words.next()).unwrap();
            truth.entry(handler).or_default().insert(test.to_owned());
        }
        assert_eq!(truth.values().map(BTreeSet::len).sum::<usize>(), count, "{output}");
        for (handler, tests) in truth {
            let sites = self.project.ask(&["callers", handler]).results;
            let requests =
                sites.iter().filter(|site| site.reason.as_ref().is_some_and(|it| it.starts_with("requests")));
            let callers =
                requests.filter_map(|site| Some(site.enclosing.as_ref()?.rsplit([':', '.']).next()?.to_owned()));
            assert_eq!(BTreeSet::from_iter(callers), tests, "{handler}: {sites:#?}");
        }
    }

    /// The plan must have no blocker, and leave the application doing what it did, but for the name `old`.
    #[track_caller]
    pub fn assert_holds(&self, plan: &[&str], [old, new]: [&str; 2]) -> Value {
        // The last line may say how long it took.
        let run = || {
            self.run(self.check)
                .lines()
                .filter(|line| !line.contains("0.") && !line.contains("Start at") && !line.contains("Duration"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let (before, plan) = (run(), self.project.json(plan));
        assert_eq!(plan["blockers"], Value::Array(Vec::new()), "{plan:#}");
        self.project.json(&["apply", plan["plan"].as_str().unwrap()]);
        assert_eq!(run().replace(new, old), before, "{}", plan["diff"]);
        self.project.json(&["undo"]);
        plan
    }

    #[track_caller]
    pub fn assert_renames(&self, target: &str) -> Value {
        self.assert_holds(&["rename", target, "Fresh"], [target.rsplit(['.', ':']).next().unwrap(), "Fresh"])
    }

    #[track_caller]
    pub fn assert_blocks(&self, plan: &[&str], cause: &str) {
        let blockers = self.project.json(plan)["blockers"].to_string();
        assert!(blockers.contains(cause), "no `{cause}` in {blockers}");
    }

    /// Each as `path:line certainty`.
    pub fn references(&self, target: &str) -> Vec<String> {
        let answer = self.project.json(&["references", target]);
        let site = |site: &Value| format!("{}:{} {}", text(&site["path"]), site["line"], text(&site["certainty"]));
        answer["results"].as_array().unwrap().iter().map(site).collect()
    }

    /// The endpoints, and the names of the tests.
    pub fn impact(&self, target: &str) -> (Vec<String>, Vec<String>) {
        let answer = self.project.json(&["impact", target]);
        let mut tests: Vec<_> =
            answer["tests"].as_array().unwrap().iter().map(|test| text(&test["name"]).to_owned()).collect();
        tests.sort();
        (labels(&answer["endpoints"]), tests)
    }
}

pub(super) fn labels(endpoints: &Value) -> Vec<String> {
    endpoints
        .as_array()
        .unwrap()
        .iter()
        .map(|route| format!("{} {}", text(&route["method"]), text(&route["route"])))
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
