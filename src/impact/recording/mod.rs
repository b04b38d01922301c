//! A recorded run of a repo's tests: which of them ran each line, and the files as they were then.

mod formats;
mod import;
mod labels;
mod narrow;
mod reach;
mod runners;
mod since;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use crate::base::git;
use crate::base::model::Result;
use crate::base::os::{Keeping, write_whole};
use crate::base::text::Text;
use crate::query::Query;
use crate::workspace::Repo;

pub use import::{clear, import};
pub(super) use narrow::narrow;

/// Opens the stored file, and tells its format.
const HEADER: &[u8] = b"symnav recording 1\n";

/// Tests, by their place in [`Recording::tests`].
type TestSet = RoaringBitmap;

#[derive(Serialize, Deserialize)]
struct Recording {
    tests: Vec<RecordedTest>,
    /// Every file of the repo, by its path there.
    files: BTreeMap<PathBuf, RecordedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
struct RecordedTest {
    path: PathBuf,
    /// Absent if a whole file was recorded as one.
    name: Option<String>,
    /// What it did not run is known. It is not if it shares its label with another test, or was not seen to run any of
    /// the program, as when it was skipped or started a process.
    is_conclusive: bool,
}

#[derive(Serialize, Deserialize)]
struct RecordedFile {
    /// Absent if the file had changed by the time of the import, so that its lines mean nothing.
    version: Option<RecordedVersion>,
    /// Its [`LineRuns`], compressed. Absent if it was not measured.
    runs: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct RecordedVersion {
    /// While its size and time are these, it need not be read.
    stamp: (u64, SystemTime),
    hash: [u8; 32],
    /// Compressed. Only source has it.
    text: Option<Vec<u8>>,
}

/// Who ran the lines of one file, which count from 1.
#[derive(Default, Serialize, Deserialize)]
struct LineRuns {
    by_tests: BTreeMap<u32, TestSet>,
    /// The lines that ran while no test did, such as at an import.
    outside_tests: RoaringBitmap,
}

impl Recording {
    /// All checkouts of a repo share one, since it holds the text that its lines refer to.
    fn place(query: &Query, repo: &Repo) -> PathBuf {
        let home = git::common_directory(&repo.root).unwrap_or_else(|| repo.root.clone());
        let hash = blake3::hash(home.as_os_str().as_encoded_bytes());
        query.config.home.data().join("recordings").join(&hash.to_hex()[..32])
    }

    fn load(query: &Query, repo: &Repo) -> Option<Recording> {
        let bytes = std::fs::read(Recording::place(query, repo)).ok()?;
        let recording = bytes.strip_prefix(HEADER).and_then(|content| postcard::from_bytes(content).ok());
        if recording.is_none() {
            query.gaps.note(format!("the recording of {} is damaged or of a newer symnav; import it again", repo.name));
        }
        recording
    }

    fn save(&self, query: &Query, repo: &Repo) -> Result<()> {
        let path = Recording::place(query, repo);
        let bytes = postcard::to_extend(self, HEADER.to_vec()).context("cannot encode the recording")?;
        Ok(write_whole(&path, &bytes, Keeping::Durable).with_context(|| format!("cannot write {}", path.display()))?)
    }
}

impl RecordedFile {
    fn text(&self) -> Option<Text> {
        let bytes = lz4_flex::decompress_size_prepended(self.version.as_ref()?.text.as_ref()?).ok()?;
        Some(Text::decode(&bytes))
    }

    fn runs(&self) -> Option<LineRuns> {
        postcard::from_bytes(&lz4_flex::decompress_size_prepended(self.runs.as_ref()?).ok()?).ok()
    }
}

impl LineRuns {
    fn compressed(&self) -> Vec<u8> {
        lz4_flex::compress_prepend_size(&postcard::to_stdvec(self).expect("maps of numbers can be encoded"))
    }

    fn tests_in(&self, lines: impl std::ops::RangeBounds<u32>) -> TestSet {
        self.by_tests.range(lines).fold(TestSet::new(), |all, (_, tests)| all | tests)
    }
}

fn stamp_of(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
