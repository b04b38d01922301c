//! How far a run of steps has come, kept on disk so that it outlives the process.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "progress";

/// A file with one byte for each step that has begun to show in the user's files.
pub(super) struct StepProgress {
    file: File,
    pub begun: usize,
}

impl StepProgress {
    pub fn start(journal: &Path) -> io::Result<StepProgress> {
        Ok(StepProgress { file: File::create(journal.join(FILE))?, begun: 0 })
    }

    /// Called right before the step shows. A write in place calls it again afterwards, so that nothing we write
    /// is ever later than the last mark.
    pub fn mark(&mut self, step: usize) -> io::Result<()> {
        self.begun = step + 1;
        self.file.seek(SeekFrom::Start(step as u64))?;
        self.file.write_all(b".")?;
        self.file.sync_data()
    }

    /// How many steps had begun, and when the last mark was made.
    pub fn read(journal: &Path) -> io::Result<(usize, SystemTime)> {
        let metadata = fs::metadata(journal.join(FILE))?;
        Ok((metadata.len() as usize, metadata.modified()?))
    }
}
