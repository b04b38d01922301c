//! Repos, their imported indexes, and what their packages export.

use serde::{Deserialize, Serialize};

use super::answer::words;
use super::{Coverage, ErrorKind, Location, Result, SymbolKind};

const MAX_NAME_BYTES: usize = 200;

words! {
    /// Why a repo is part of a workspace.
    Origin {
        Workspace = "workspace",
        Config = "config",
        Registry = "registry",
        Index = "index",
    }
}

words! {
    /// What can be seen of a repo.
    View {
        Checkout = "checkout",
        /// The source that was kept when its index was imported.
        Bundle = "bundle",
        /// Only the names and places in its index.
        Index = "index",
        Missing = "missing",
    }
}

words! {
    /// How a use was tied to a definition in another package.
    Link {
        /// An index defines that very symbol.
        Same = "same",
        /// The import resolved for the indexer, and the provider's export table says what it names.
        Export = "export",
        /// The symbol spells the module that defines it.
        Module = "module",
        /// The symbol names a built file, whose source defines it.
        Mirror = "mirror",
        /// Nothing else in the package has its name.
        Unique = "unique",
        /// Import and export tables alone.
        Import = "import",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Repos {
    pub repos: Vec<RepoEntry>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RepoEntry {
    pub name: String,
    pub path: Option<String>,
    pub groups: Vec<String>,
    pub origin: Origin,
    pub view: View,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotSearched {
    pub repo: String,
    pub reason: String,
}

/// An index that an answer rests on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IndexUsed {
    pub repo: String,
    pub root: String,
    pub indexer: String,
    pub commit: Option<String>,
    pub age_seconds: u64,
    /// How many of the files that it was asked about have changed since it was made.
    pub changed_files: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Indexes {
    pub indexes: Vec<IndexEntry>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IndexEntry {
    pub id: String,
    #[serde(flatten)]
    pub summary: IndexSummary,
    pub imported_at: u64,
    pub age_seconds: u64,
    pub hollow: bool,
}

/// What a bundle says about itself. It is stored, so a new field needs a default.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexSummary {
    pub repo: String,
    /// The folder that the index's paths start from, relative to the repo. Empty at the top.
    pub root: String,
    pub indexer: String,
    pub commit: Option<String>,
    /// In seconds since 1970, as every time is.
    pub committed_at: Option<u64>,
    pub has_source: bool,
    pub documents: usize,
    pub occurrences: usize,
    /// Occurrences that were skipped, because their symbol or range makes no sense.
    pub malformed: usize,
    /// Source files that were not kept: too large, ignored, or in a submodule.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unkept: Vec<String>,
    /// Only source can tell.
    pub health: Option<Health>,
    /// Of its source, only the names and the import and export tables were kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lines_withheld: bool,
}

impl IndexSummary {
    /// One index is current for each of these.
    pub fn slot(&self) -> (&str, &str, &str) {
        (&self.repo, &self.root, &self.indexer)
    }
}

/// What tells a repo from another of its name, in any clone. It is stored, and may have come from anywhere.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pedigree {
    /// Commits and trees that a clone is likely to have, some of them abbreviated.
    pub objects: Vec<String>,
    /// Every full clone has it, and a shallow one does not know it.
    pub first_commit: Option<String>,
    /// A hash of where it was cloned from, since the address may be private.
    pub address: Option<String>,
}

/// Whether two things are of one repo. Of several findings, the greatest holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    #[default]
    Unknown,
    Different,
    Same,
}

impl Pedigree {
    /// Only ids that are fit to be passed to git.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        const MAX_IDS: usize = 8;
        let is_id = |id: &&str| (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.first_commit.iter().chain(&self.objects).map(String::as_str).filter(is_id).take(MAX_IDS)
    }

    pub fn kinship(&self, other: &Pedigree) -> Kinship {
        let is_shared = |ours: &str| other.ids().any(|theirs| ours.starts_with(theirs) || theirs.starts_with(ours));
        if self.ids().any(is_shared) || (self.address.is_some() && self.address == other.address) {
            Kinship::Same
        } else if self.first_commit.is_some() && other.first_commit.is_some() {
            Kinship::Different
        } else {
            Kinship::Unknown
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// The files under the index's root in the languages that it covers.
    pub source_files: usize,
    pub with_document: usize,
    /// Documents that were set aside, because their ranges do not fit the source.
    pub mismatched: usize,
    /// What those files import from other packages, and how many of them the indexer found.
    pub imports: usize,
    pub resolved_imports: usize,
}

impl Health {
    /// Says what is missing, if it is so much that the indexer must have been set up wrongly.
    pub fn hollowness(&self) -> Option<String> {
        let Health { source_files, with_document, imports, resolved_imports, .. } = *self;
        let files = (with_document * 2 < source_files)
            .then(|| format!("only {with_document} of {source_files} source files have a document"));
        let names = (resolved_imports * 4 < imports * 3)
            .then(|| format!("only {resolved_imports} of {imports} imports resolved"));
        files.into_iter().chain(names).reduce(|files, names| format!("{files}, and {names}"))
    }
}

words! {
    Usage {
        Used = "used",
        Unused = "unused",
        /// No use was found, but one cannot be ruled out.
        Unknown = "unknown",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exports {
    pub package: String,
    pub version: Option<String>,
    pub repo: String,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    pub results: Vec<Export>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Export {
    pub name: String,
    /// What it is imported from.
    pub module: String,
    pub id: String,
    pub kind: SymbolKind,
    #[serde(flatten)]
    pub location: Location,
    pub status: Usage,
    /// Confirmed and likely uses outside the package.
    pub uses: usize,
    pub possible: usize,
    pub consumers: Vec<Consumer>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Consumer {
    pub repo: String,
    pub version: Option<String>,
    pub uses: usize,
}

impl std::fmt::Display for Consumer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.repo, self.uses)?;
        self.version.as_ref().map_or(Ok(()), |version| write!(f, " (on {version})"))
    }
}

/// Refuses a name for a repo or a group that could not stand in an id or in a line of an answer.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.len() <= MAX_NAME_BYTES
        && !name.contains(|c: char| c.is_control() || c == '\\')
        && name.split('/').all(|part| !matches!(part.trim(), "" | "." | ".."));
    if is_plain {
        return Ok(());
    }
    let shown: String = name.chars().take(80).collect();
    Err(ErrorKind::Usage.because(format!(
        "{shown:?} cannot be a name: use at most {MAX_NAME_BYTES} bytes, with no control character or backslash, and no empty, `.` or `..` part between slashes"
    )))
}
