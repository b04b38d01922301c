//! Turns an index and its source into a shard, one file at a time.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fit::{Symbols, fit_symbols};
use super::symbol::ScipSymbol;
use super::{Document, Reader, stub, within};
use crate::base::model::{ErrorKind, Result};
use crate::base::store::{List, Mark, Marks, Prepared, ShardWriter, Stub};
use crate::base::text::{Text, shorten};
use crate::lang;

/// Gives the text of the file at a path, which the document is about if there is one.
pub type ReadSource<'a> = &'a mut (dyn FnMut(&str, Option<&Document>) -> Result<Option<Text>> + Send);
/// Is shown each source file once, with what the index says about it if that fits.
pub type Inspect<'a> = &'a (dyn Fn(&str, &Text, Option<&Marks>) + Sync);

/// Gives the stub of a file whose lines were withheld.
pub type ReadStub<'a> = &'a (dyn Fn(&str, &Text) -> Result<Option<Stub>> + Sync);

/// The source that an index describes. Paths are relative to the repo.
pub struct ShardSource<'a> {
    pub paths: &'a [String],
    pub read: ReadSource<'a>,
    pub stub: ReadStub<'a>,
    pub inspect: Inspect<'a>,
}

#[derive(Default)]
pub struct Counts {
    pub documents: usize,
    pub occurrences: usize,
    pub malformed: usize,
    /// The documents that do not fit their file, or have none.
    pub mismatched: Vec<String>,
}

struct DocumentJob {
    path: String,
    document: Option<Document>,
    text: Option<Text>,
    stub: Option<Stub>,
    is_repeat: bool,
}

struct ShardBuilder<'a> {
    root: &'a str,
    inspect: Option<Inspect<'a>>,
    writer: Mutex<ShardWriter>,
    counts: Mutex<Counts>,
    /// With no source, the manifests that the symbols imply.
    manifests: Mutex<BTreeMap<String, String>>,
}

/// Builds the shard in `scratch`. It is kept only if the writer is then finished.
pub fn build(index: Reader, root: &str, source: Option<ShardSource>, scratch: &Path) -> Result<(ShardWriter, Counts)> {
    let writer = tempfile::NamedTempFile::new_in(scratch).and_then(ShardWriter::new).context(CANNOT_WRITE)?;
    let read_stub = source.as_ref().map(|it| it.stub);
    let (paths, mut read, inspect) =
        source.map_or((&[][..], None, None), |it| (it.paths, Some(it.read), Some(it.inspect)));
    let builder = ShardBuilder {
        root,
        inspect,
        writer: Mutex::new(writer),
        counts: Mutex::default(),
        manifests: Mutex::default(),
    };

    let documents = index.map(|document| {
        let document = document?;
        let path = within(root, &document.path).ok_or_else(|| {
            let path = shorten(&document.path, 200);
            ErrorKind::Refused.because(format!(
                "the index has a path that leaves the repo, {path:?}; if it was made in a subfolder, name that with `scip import --root`"
            ))
        })?;
        Ok((path, Some(document)))
    });
    let mut seen = FxHashSet::default();
    let job = |next: Result<(String, Option<Document>)>| {
        let (path, document) = next?;
        let is_repeat = !seen.insert(path.clone());
        if (is_repeat && document.is_none()) || path.split('/').any(lang::is_packages_folder) {
            return Ok(None);
        }
        let text = read.as_mut().map_or(Ok(None), |read| read(&path, document.as_ref()))?;
        let stub = read_stub.zip(text.as_ref()).map_or(Ok(None), |(read, text)| read(&path, text))?;
        Ok(Some(DocumentJob { path, document, text, stub, is_repeat }))
    };
    let jobs = documents.chain(paths.iter().map(|path| Ok((path.clone(), None)))).map(job);
    jobs.par_bridge().try_for_each(|job: Result<_>| job?.map_or(Ok(()), |job| builder.run(job)))?;

    let mut writer = builder.writer.into_inner();
    for (path, text) in builder.manifests.into_inner() {
        writer.add(Prepared::new(path, &text, None, std::iter::empty())).context(CANNOT_WRITE)?;
    }
    Ok((writer, builder.counts.into_inner()))
}

pub(super) const CANNOT_WRITE: &str = "cannot write the index's cache";

impl ShardBuilder<'_> {
    fn run(&self, DocumentJob { path, document, mut text, stub, is_repeat }: DocumentJob) -> Result<()> {
        let mut marks = None;
        if let Some(document) = &document {
            let symbols = Symbols::of(document);
            if self.inspect.is_some() {
                marks = text
                    .as_ref()
                    .map(|text| fit_symbols(document, &symbols, text))
                    .filter(super::Fit::is_good)
                    .map(|it| it.marks);
            } else {
                let (made_up, declared) = stub::stub(document, &symbols);
                let mut defined = declared.marks.iter().filter(|it| it.is_definition);
                let manifest =
                    defined.find_map(|it| stub::manifest(&symbols.all[it.symbol as usize].1, &path, self.root));
                self.manifests.lock().extend(manifest);
                (text, marks) = (Some(Text::new(made_up)), Some(declared));
            }
            self.writer
                .lock()
                .note_versions(symbols.all.iter().filter_map(|(_, it)| Some((it.package, it.version()?))));
            let mut counts = self.counts.lock();
            counts.documents += usize::from(!is_repeat);
            counts.occurrences += document.occurrences.len();
            counts.malformed += document.malformed + symbols.malformed;
            counts.mismatched.extend((marks.is_none() && !is_repeat).then(|| path.clone()));
        }
        let Some(text) = text else { return Ok(()) };
        if let Some(stub) = stub {
            marks.get_or_insert_default().stub = stub;
        } else if let Some(inspect) = self.inspect.filter(|_| !is_repeat) {
            inspect(&path, &text, marks.as_ref());
        }
        Ok(self.add(path, text.as_str(), marks).context(CANNOT_WRITE)?)
    }

    /// Overlapping projects give one file several documents, which are merged.
    fn add(&self, path: String, text: &str, marks: Option<Marks>) -> std::io::Result<()> {
        let prepared = prepare(path.clone(), text, marks.as_ref());
        let mut writer = self.writer.lock();
        match (writer.entry(&path).filter(|known| known.has_marks), marks) {
            (None, _) => writer.add(prepared),
            (Some(known), Some(marks)) if writer.text(known.id)? == text => {
                let merged = merge(writer.marks(known.id)?, marks);
                writer.add(prepare(path, text, Some(&merged)))
            }
            (Some(known), Some(_)) if text.len() > known.size as usize => writer.add(prepared),
            (Some(_), _) => Ok(()),
        }
    }
}

fn prepare(path: String, text: &str, marks: Option<&Marks>) -> Prepared {
    let keys = marks.into_iter().flat_map(|file| {
        let defined = file.marks.iter().filter(|mark| mark.is_definition);
        let defined = defined.map(|mark| (List::Definition, file.symbols[mark.symbol as usize].1));
        // Only a bundler renames what it exports, so only these need a way back to their imports.
        let is_built = |(symbol, key): &&(String, u64)| {
            lang::declaration_marks().any(|mark| symbol.contains(mark))
                && ScipSymbol::parse(symbol).is_some_and(|it| !it.is_standard() && it.head_key() == *key)
        };
        defined.chain(file.symbols.iter().filter(is_built).map(|(_, key)| (List::Import, *key)))
    });
    Prepared::new(path, text, marks, keys)
}

fn merge(mut into: Marks, from: Marks) -> Marks {
    let mut known: FxHashMap<String, u32> = into.symbols.iter().map(|(symbol, _)| symbol.clone()).zip(0..).collect();
    for mark in from.marks {
        let (symbol, key) = &from.symbols[mark.symbol as usize];
        let index = known.entry(symbol.clone()).or_insert_with(|| {
            into.symbols.push((symbol.clone(), *key));
            into.symbols.len() as u32 - 1
        });
        into.marks.push(Mark { symbol: *index, ..mark });
    }
    into.marks.sort_unstable();
    into.marks.dedup();
    into
}
