//! A bundle: one import, whole and immutable. It is a zip archive of a manifest, the commit's history, the
//! index, and the source that it describes or sketches of it.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::build::{Inspect, ShardSource, build};
use super::output::{KeptFailure, ZipOutput};
use super::{ReadLimits, Reader, within};
use crate::base::config::{parse_versioned, to_versioned};
use crate::base::model::{Cause, Error, ErrorKind, IndexSummary, Pedigree, Result, check_name};
use crate::base::store::{ShardWriter, Stub};
use crate::base::text::Text;
use crate::workspace::MAX_SOURCE_BYTES;

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";
const HISTORY: &str = "history.json";
const INDEX: &str = "index.scip";
/// An empty member, which says that the bundle was made to be given to others.
const SCREENED: &str = "screened";
const SOURCE: &str = "source/";
const STUBS: &str = "sketch/";
/// Decoding a file to UTF-8, or sketching it, can make it this many times larger.
const MAX_GROWTH: u64 = 16;
const ID_LENGTH: usize = 32;

/// What was known of the commit's place in its repo. It is stored, so a new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct History {
    pub is_side_branch: bool,
    /// Abbreviated, and only the nearest.
    pub ancestors: Vec<String>,
    #[serde(default)]
    pub pedigree: Pedigree,
}

impl History {
    /// All that tells which repo the index is of. A clone that has any of the ancestors has the oldest.
    pub fn pedigree_of(&self, summary: &IndexSummary) -> Pedigree {
        let objects = summary.commit.iter().chain(self.ancestors.last()).chain(&self.pedigree.objects);
        Pedigree { objects: objects.cloned().collect(), ..self.pedigree.clone() }
    }
}

pub fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|it| it.is_ascii_hexdigit())
}

pub struct BundleWriter {
    archive: ZipWriter<ZipOutput>,
    failure: KeptFailure,
    path: PathBuf,
}

impl BundleWriter {
    pub fn create(path: PathBuf) -> anyhow::Result<BundleWriter> {
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let failure = KeptFailure::default();
        Ok(BundleWriter { archive: ZipWriter::new(ZipOutput::new(file, failure.clone())), failure, path })
    }

    pub fn add_source(&mut self, path: &str, text: &str) -> anyhow::Result<()> {
        self.add(&format!("{SOURCE}{path}"), text.as_bytes(), false)
    }

    pub fn add_stub(&mut self, path: &str, stub: &Stub) -> anyhow::Result<()> {
        self.add(&format!("{STUBS}{path}"), &serde_json::to_vec(stub)?[..], false)
    }

    pub fn mark_screened(&mut self) -> anyhow::Result<()> {
        self.add(SCREENED, io::empty(), false)
    }

    /// The same content gives the same bytes, and so the same id.
    pub fn finish(mut self, index: &Path, summary: &IndexSummary, history: &History) -> anyhow::Result<PathBuf> {
        self.add(INDEX, File::open(index)?, true)?;
        self.add(HISTORY, &serde_json::to_vec(history)?[..], false)?;
        self.add(MANIFEST, &to_versioned(summary, FORMAT)[..], false)?;
        let finish = || anyhow::Ok(self.archive.finish()?.sync()?);
        finish().with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(self.path)
    }

    fn add(&mut self, name: &str, mut content: impl Read, may_be_large: bool) -> anyhow::Result<()> {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        let mut add = || {
            self.archive.start_file(name, options.compression_level(Some(1)).large_file(may_be_large))?;
            io::copy(&mut content, &mut self.archive)?;
            self.archive.flush().and_then(|()| self.failure.check())
        };
        add().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A bundle that is read. It may have come from anywhere.
pub struct Bundle {
    archive: ZipArchive<BufReader<File>>,
    path: PathBuf,
    /// How many more bytes of source may be inflated.
    allowance: u64,
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Bundle> {
        let file =
            File::open(path).with_context(|| format!("cannot read {}; import the index again", path.display()))?;
        let archive = ZipArchive::new(BufReader::new(file)).map_err(|why| damaged(&why))?;
        Ok(Bundle { archive, path: path.to_owned(), allowance: u64::MAX })
    }

    pub fn id(&self) -> Result<String> {
        let hash = File::open(&self.path).and_then(|it| Ok(blake3::Hasher::new().update_reader(it)?.finalize()));
        Ok(hash.with_context(|| format!("cannot read {}", self.path.display()))?.to_hex()[..ID_LENGTH].to_owned())
    }

    pub fn summary(&mut self) -> Result<IndexSummary> {
        let manifest = self.entry(MANIFEST)?.ok_or_else(|| damaged(&"it has no manifest"))?;
        let summary: IndexSummary = parse_versioned(&manifest, FORMAT, &"the bundle").map_err(|why| {
            if why.kind == ErrorKind::Refused { why } else { damaged(&"its manifest cannot be read") }
        })?;
        check_name(&summary.repo)?;
        let is_sound = within("", &summary.root).as_ref() == Some(&summary.root)
            && summary
                .commit
                .iter()
                .all(|commit| commit.len() <= 64 && commit.bytes().all(|it| it.is_ascii_hexdigit()))
            && !summary.indexer.contains(char::is_control);
        if is_sound { Ok(summary) } else { Err(damaged(&"its root, commit or indexer makes no sense")) }
    }

    pub fn history(&mut self) -> Result<History> {
        self.entry(HISTORY)?
            .map_or(Ok(History::default()), |it| serde_json::from_slice(&it).map_err(|why| damaged(&why)))
    }

    /// Reads all of it, up to `limit` inflated bytes each of index and of source.
    pub fn build_shard(mut self, limit: u64, inspect: Inspect, scratch: &Path) -> Result<ShardWriter> {
        let (summary, paths) = (self.summary()?, self.paths());
        let (mut for_index, mut for_stubs) = (Bundle::open(&self.path)?, Bundle::open(&self.path)?);
        (self.allowance, for_stubs.allowance) = (limit, limit);
        let for_stubs = Mutex::new(for_stubs);
        let stub = |path: &str, text: &Text| for_stubs.lock().stub(path, text);
        let mut read = |path: &str, _: Option<&_>| self.text(path);
        let source = summary.has_source.then_some(ShardSource { paths: &paths, read: &mut read, stub: &stub, inspect });
        let (shard, counts) = build(for_index.index(limit)?, &summary.root, source, scratch)?;
        if counts.documents == 0 { Err(damaged(&"its index is empty")) } else { Ok(shard) }
    }

    pub fn is_screened(&self) -> bool {
        self.archive.index_for_name(SCREENED).is_some()
    }

    /// The facts of a file whose `text` is an outline.
    pub fn stub(&mut self, path: &str, text: &Text) -> Result<Option<Stub>> {
        let read = |json: Vec<u8>| serde_json::from_slice(&json).ok().filter(|it: &Stub| it.fits(text.as_str()));
        let json = self.entry(&format!("{STUBS}{path}"))?;
        json.map(|json| read(json).ok_or_else(|| damaged(&"a stub does not fit its file"))).transpose()
    }

    pub(super) fn index(&mut self, limit: u64) -> Result<Reader<'_>> {
        Ok(Reader::new(
            self.archive.by_name(INDEX).map_err(|why| damaged(&why))?,
            ReadLimits { index: limit, ..ReadLimits::default() },
        )?)
    }

    pub fn paths(&self) -> Vec<String> {
        self.archive.file_names().flatten().filter_map(|name| within("", name.strip_prefix(SOURCE)?)).collect()
    }

    pub fn text(&mut self, path: &str) -> Result<Option<Text>> {
        Ok(self.entry(&format!("{SOURCE}{path}"))?.map(|bytes| Text::new(String::from_utf8_lossy(&bytes).into_owned())))
    }

    fn entry(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(index) = self.archive.index_for_name(name) else { return Ok(None) };
        let (limit, mut bytes) = (self.allowance.min(MAX_SOURCE_BYTES * MAX_GROWTH), Vec::new());
        let entry = self.archive.by_index(index).map_err(|why| damaged(&why))?;
        entry.take(limit + 1).read_to_end(&mut bytes).map_err(|why| damaged(&why))?;
        if bytes.len() as u64 > limit {
            return Err(ErrorKind::Refused
                .because("the bundle's source inflates past the limit")
                .caused_by(Cause::TooLarge));
        }
        self.allowance -= bytes.len() as u64;
        Ok(Some(bytes))
    }
}

fn damaged(why: &dyn std::fmt::Display) -> Error {
    ErrorKind::Usage.because(format!("the bundle is damaged ({why}); import or push the index again"))
}
