//! A file for the zip writer that keeps its failures for the writer's owner.
//!
//! A zip writer that is dropped tries to finish its archive, and prints to standard error if it cannot.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::sync::Arc;

use parking_lot::Mutex;

pub(super) struct ZipOutput {
    file: BufWriter<File>,
    position: u64,
    length: u64,
    failure: KeptFailure,
}

/// The first failure. Nothing is written after it.
#[derive(Clone, Default)]
pub(super) struct KeptFailure(Arc<Mutex<Option<io::Error>>>);

impl KeptFailure {
    pub fn check(&self) -> io::Result<()> {
        self.0.lock().as_ref().map_or(Ok(()), |why| Err(io::Error::new(why.kind(), why.to_string())))
    }
}

impl ZipOutput {
    /// `file` is empty.
    pub fn new(file: File, failure: KeptFailure) -> ZipOutput {
        ZipOutput { file: BufWriter::new(file), position: 0, length: 0, failure }
    }

    pub fn sync(mut self) -> io::Result<()> {
        self.attempt(|file| file.flush().and_then(|()| file.get_ref().sync_all()));
        self.failure.check()
    }

    fn attempt(&mut self, action: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        let mut failure = self.failure.0.lock();
        if failure.is_none() {
            *failure = action(&mut self.file).err();
        }
    }
}

impl Write for ZipOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|file| file.write_all(bytes));
        self.position += bytes.len() as u64;
        self.length = self.length.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(Write::flush);
        Ok(())
    }
}

impl Seek for ZipOutput {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
        };
        if position != self.position {
            self.attempt(|file| file.seek(SeekFrom::Start(position)).map(drop));
            self.position = position;
        }
        Ok(position)
    }
}
