//! After any sequence of edits, an engine that has seen them all answers as a fresh one does.
//!
//! Each file in `tests/edits/` is a project together with the edits that it can undergo:
//!
//! ```text
//! A sentence of intent.
//!
//! > references greet --ruled-out
//!
//! -- lib.py | pkg/lib.py | - --
//! def «greet|hello»(): ...
//! ```
//!
//! `>` starts the arguments of a question. A file's title lists the places that it can be at, where `-` is nowhere,
//! and `«A|B»` lists the texts that can stand at one spot. The first of each is how the project starts.
//!
//! A seed orders the edits. Each is made once and taken back later, so they overlap and earlier contents return.
//! A step changes one file, since the work that a second edit causes could hide what the first left stale.
//! `TEST_SEED=N` tries another order.

use std::{env, fs};

use libtest_mimic::{Failed, Trial};
use serde_json::Value;
use symnav::Outcome;

use crate::archive::title;
use crate::harness::{Project, in_repository};
use crate::in_process::InProcess;
use crate::{entries, stem, trial};

/// With more edits in force, so little would resolve that the next one changed no answer.
const MAX_IN_FORCE: usize = 3;
const NOWHERE: &str = "-";

pub(super) fn trials() -> impl Iterator<Item = Trial> {
    entries(&in_repository("tests/edits")).into_iter().map(|path| {
        trial(format!("edits::{}::a_kept_engine_answers_as_a_fresh_one", stem(&path)), move || {
            let seed = env::var("TEST_SEED").map_or(Ok(1), |seed| seed.parse())?;
            check(&fs::read_to_string(path)?, seed)
        })
    })
}

fn check(archive: &str, seed: u64) -> Result<(), Failed> {
    let (questions, mut files) = parse(archive);
    let project = Project::new(&[]);
    for file in files.iter().filter(|file| file.exists()) {
        project.write(file.place(), file.text());
    }
    project.commit();

    let kept = InProcess::new(&project);
    let ask_kept = || Vec::from_iter(questions.iter().map(|question| kept.ask(question)));
    let mut answers = ask_kept();
    for (question, answer) in questions.iter().zip(&answers) {
        assert!(answer.status == 0 && json(answer)["total"] != 0, "{question:?} finds nothing: {}", answer.text);
    }

    let edits = sequence(&files, seed);
    let (mut history, mut telling) = (Vec::new(), 0);
    for (step, edit) in edits.iter().enumerate() {
        if step == edits.len() / 2 {
            // From here on, the facts of unchanged files can also come from the store.
            assert_eq!(kept.ask(&["index"]).status, 0);
        }
        history.push(files[edit.file].change(edit, &project));
        let earlier = std::mem::replace(&mut answers, ask_kept());
        telling += usize::from(earlier != answers);

        let fresh = InProcess::new(&project).with_home(&project.beside("fresh"));
        // The other order shows an answer that depends on what was asked before it.
        for (question, answer) in questions.iter().zip(&answers).rev() {
            let expected = fresh.ask(question);
            if *answer != expected {
                let [expected, answer] = [&expected, answer].map(|outcome| format!("{:#}\n", json(outcome)));
                let diff = diffy::create_patch(&expected, &answer);
                let (question, history) = (question.join(" "), history.join("\n  "));
                return Err(format!("seed {seed}, after\n  {history}\n`{question}`, - fresh, + kept:\n{diff}").into());
            }
        }
    }
    assert!(telling * 2 > edits.len(), "only {telling} of {} edits changed an answer", edits.len());
    Ok(())
}

fn json(outcome: &Outcome) -> Value {
    serde_json::from_str(&outcome.text).unwrap_or_else(|error| panic!("{error}: {outcome:#?}"))
}

fn parse(archive: &str) -> (Vec<Vec<&str>>, Vec<File>) {
    let lines: Vec<_> = archive.lines().collect();
    let mut sections = lines.chunk_by(|_, next| title(next).is_none());
    let questions = sections.next().unwrap().iter().filter_map(|line| line.strip_prefix('>'));
    (questions.map(|line| line.split_whitespace().collect()).collect(), sections.map(File::parse).collect())
}

/// Gives one slot of a file another of its options. Option 0 takes an edit back.
#[derive(Clone, Copy)]
struct Edit {
    file: usize,
    slot: usize,
    option: usize,
}

/// Every edit that the files allow, and later the one that takes it back.
fn sequence(files: &[File], seed: u64) -> Vec<Edit> {
    let mut pending = Vec::new();
    for (file, File { slots }) in files.iter().enumerate() {
        for (slot, Slot { options, .. }) in slots.iter().enumerate() {
            pending.extend((1..options.len()).map(|option| Edit { file, slot, option }));
        }
    }
    let mut random = blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof();
    let mut below = |bound: usize| {
        let mut bytes = [0; 2];
        random.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % bound
    };

    let (mut files, mut in_force, mut edits) = (files.to_vec(), Vec::<Edit>::new(), Vec::new());
    while !pending.is_empty() || !in_force.is_empty() {
        let is_possible = |edit: &Edit| edit.slot == PLACE || files[edit.file].exists();
        let undoing = below(MAX_IN_FORCE) < in_force.len();
        let pool = if undoing { &mut in_force } else { &mut pending };
        let possible: Vec<_> = (0..pool.len()).filter(|&index| is_possible(&pool[index])).collect();
        if possible.is_empty() {
            assert!(!in_force.is_empty(), "a file that starts nowhere can have only one text");
            continue;
        }
        let mut edit = pool.remove(possible[below(possible.len())]);
        if undoing {
            edit.option = 0;
        } else {
            in_force.retain(|other| (other.file, other.slot) != (edit.file, edit.slot));
            in_force.push(edit);
        }
        files[edit.file].slots[edit.slot].chosen = edit.option;
        edits.push(edit);
    }
    edits
}

/// The slot that holds a file's path. The others, in order, make up its text.
const PLACE: usize = 0;

#[derive(Clone)]
struct File {
    slots: Vec<Slot>,
}

#[derive(Clone)]
struct Slot {
    options: Vec<String>,
    chosen: usize,
}

impl File {
    fn parse(section: &[&str]) -> Self {
        let slot = |text: &str, bar| Slot { options: text.split(bar).map(str::to_owned).collect(), chosen: 0 };
        let text = section[1..].join("\n") + "\n";
        let pieces = text.split(['«', '»']).map(|piece| slot(piece, "|"));
        Self { slots: [slot(title(section[0]).unwrap(), " | ")].into_iter().chain(pieces).collect() }
    }

    fn place(&self) -> &str {
        self.slots[PLACE].value()
    }

    fn exists(&self) -> bool {
        self.place() != NOWHERE
    }

    fn text(&self) -> String {
        self.slots[PLACE + 1..].iter().map(Slot::value).collect()
    }

    /// Makes the edit here and on disk, and describes it.
    fn change(&mut self, edit: &Edit, project: &Project) -> String {
        let before = self.clone();
        self.slots[edit.slot].chosen = edit.option;
        let [from, to] = [before.place(), self.place()].map(|place| project.root().join(place));
        if !self.exists() {
            fs::remove_file(from).unwrap();
        } else if before.exists() && from != to {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::rename(from, to).unwrap();
        } else {
            project.write(to, self.text());
        }
        format!("{}: {:?} -> {:?}", before.place(), before.slots[edit.slot].value(), self.slots[edit.slot].value())
    }
}

impl Slot {
    fn value(&self) -> &str {
        &self.options[self.chosen]
    }
}
