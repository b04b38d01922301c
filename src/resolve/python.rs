//! Where Python's imports lead.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ImportTarget, Linkage, Module, Resolver, with_suffix};
use crate::base::model::Language;
use crate::base::text::is_among;
use crate::workspace::{File, FileOrigin, Project, Repo, shared_depth};

const STANDARD_LIBRARY: &str = "__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 \
    cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent configparser contextlib \
    contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal difflib dis doctest email encodings enum \
    errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib \
    grp gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress itertools json keyword linecache locale \
    logging lzma mailbox marshal math mimetypes mmap msvcrt multiprocessing netrc ntpath numbers operator optparse os \
    pathlib pdb pickle pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pydoc \
    queue quopri random re readline reprlib resource runpy sched secrets select selectors shelve shlex shutil signal site \
    smtplib socket socketserver sqlite3 ssl stat statistics string struct subprocess symtable sys sysconfig syslog \
    tarfile tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc \
    tty types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg wsgiref xml xmlrpc \
    zipfile zipimport zlib zoneinfo";

/// Top-level names that a project keeps to itself.
const UNSHIPPED: &str = "tests test testing examples docs doc scripts tools benchmarks conftest setup noxfile src";

pub(super) static LINKAGE: Linkage = Linkage {
    resolve,
    package,
    twins: |resolver, symbol| resolver.with_stub(symbol, &[(".py", ".pyi")]),
    originals: |resolver, copy| Vec::from_iter(original(resolver, copy)),
    ..Linkage::NONE
};

/// Where one project's absolute imports are looked up.
pub(super) struct Paths {
    roots: Vec<PathBuf>,
    installed: Vec<PathBuf>,
}

fn resolve(resolver: &Resolver, from: &Path, specifier: &str) -> ImportTarget {
    let name = specifier.trim_start_matches('.');
    if let dots @ 1.. = specifier.len() - name.len() {
        let package =
            from.ancestors().nth(dots).and_then(|dir| module_at(resolver, &super::join(dir, &name.replace('.', "/"))));
        return package.map_or(ImportTarget::Unknown, ImportTarget::Module);
    }
    let project = resolver.snapshot.project_of(from, Language::Python);
    let paths = paths(resolver, &project);
    let Paths { roots, installed } = &*paths;
    let own = roots
        .iter()
        .filter(|root| **root == project.root || **root == project.root.join("src"))
        .cloned()
        .collect::<Vec<_>>();
    // Running a script or a test puts the first folder above it that is no package on the path.
    let is_package = |dir: &&Path| resolver.snapshot.file(&dir.join("__init__.py")).is_some();
    let script = resolver.snapshot.ancestors(from).skip(1).find(|dir| !is_package(dir)).map(Path::to_owned);
    let top = name.split('.').next().unwrap_or(name);
    let is_standard = is_among(STANDARD_LIBRARY, top);
    let search: Vec<_> = if is_standard {
        own
    } else {
        script.into_iter().chain(own).chain(roots.iter().cloned()).chain(providers(resolver, from, top)).collect()
    };

    let found = name.split('.').try_fold(Module { files: Vec::new(), folders: search }, |parent, part| {
        submodule(resolver, &parent.folders, part)
    });
    let is_installed = || installed.iter().any(|dir| dir.join(top).is_dir() || dir.join(format!("{top}.py")).is_file());
    match found {
        // A mere folder of the same name does not hide a real package.
        Some(module) if !module.files.is_empty() || !(is_standard || is_installed()) => ImportTarget::Module(module),
        _ if is_standard || is_installed() => ImportTarget::Foreign,
        _ => ImportTarget::Unknown,
    }
}

/// The module `name` in the first of `folders` that has it, or else a namespace package spread over them.
pub fn submodule(resolver: &Resolver, folders: &[PathBuf], name: &str) -> Option<Module> {
    let mut namespace = Module::default();
    for module in folders.iter().filter_map(|folder| module_at(resolver, &folder.join(name))) {
        if !module.files.is_empty() {
            return Some(module);
        }
        namespace.folders.extend(module.folders);
    }
    (!namespace.folders.is_empty()).then_some(namespace)
}

/// The module with this dotted name, or that a distribution of this name most likely provides.
fn package(resolver: &Resolver, name: &str) -> Option<Module> {
    let project = resolver.snapshot.project_of(&resolver.snapshot.root.join("_"), Language::Python);
    let name = name.replace('-', "_");
    let others = providers(resolver, &project.root, name.split('.').next().unwrap_or_default());
    let everywhere =
        Module { files: Vec::new(), folders: paths(resolver, &project).roots.iter().cloned().chain(others).collect() };
    name.split('.').try_fold(everywhere, |parent, part| submodule(resolver, &parent.folders, part))
}

/// The folders of any repo that offer a top-level module of this name, nearest first.
fn providers(resolver: &Resolver, from: &Path, name: &str) -> Vec<PathBuf> {
    let mut folders = all_providers(resolver).get(name).cloned().unwrap_or_default();
    folders.sort_by_key(|folder| std::cmp::Reverse(shared_depth(folder, from)));
    folders
}

/// The names that other repos can import from this one.
pub fn top_level_modules<'a>(resolver: &'a Resolver, repo: &'a Repo) -> impl Iterator<Item = &'a str> {
    let is_here = move |folder: &PathBuf| resolver.snapshot.repo_of(folder) == repo;
    all_providers(resolver)
        .iter()
        .filter(move |(_, folders)| folders.iter().any(is_here))
        .map(|(name, _)| name.as_str())
}

fn all_providers(resolver: &Resolver) -> &FxHashMap<String, Vec<PathBuf>> {
    resolver.tables.python_providers.get_or_init(|| {
        let snapshot = &resolver.snapshot;
        let projects = snapshot.files_named(Language::Python.layout().manifests).filter_map(|file| file.path.parent());
        let projects: std::collections::BTreeSet<_> =
            projects.chain(snapshot.repos().map(|it| it.root.as_path())).collect();
        let mut all: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
        for root in projects.into_iter().flat_map(|project| snapshot.python_roots(project)) {
            let files = snapshot.files_under(&root).iter().filter(|file| file.language == Some(Language::Python));
            let mut tops: Vec<_> = files
                .filter_map(|file| Path::new(file.path.strip_prefix(&root).ok()?.iter().next()?).file_stem()?.to_str())
                .collect();
            tops.dedup();
            for top in tops.into_iter().filter(|top| !is_among(UNSHIPPED, top)) {
                all.entry(top.to_owned()).or_default().push(root.clone());
            }
        }
        all
    })
}

/// The files that other folders offer under the same dotted name as the one at `path`.
pub fn rivals(resolver: &Resolver, path: &Path) -> Vec<PathBuf> {
    let under = |root: &Path| {
        let module = path.strip_prefix(root).ok()?;
        let mut folders = providers(resolver, path, Path::new(module.iter().next()?).file_stem()?.to_str()?);
        folders.remove(folders.iter().position(|it| it == root)?);
        Some(folders.iter().map(|it| it.join(module)).filter(|it| resolver.snapshot.file(it).is_some()).collect())
    };
    resolver.snapshot.ancestors(path).skip(1).find_map(under).unwrap_or_default()
}

/// The dotted name that others import a file of the project at `root` by, unless it is not for them.
pub fn public_name(resolver: &Resolver, root: &Path, path: &Path) -> Option<String> {
    let module = path.strip_prefix(resolver.snapshot.python_roots(root).next()?).ok()?.with_extension("");
    let parts: Vec<_> = module.iter().filter_map(|part| part.to_str()).filter(|part| *part != "__init__").collect();
    let is_public =
        !is_among(UNSHIPPED, parts.first()?) && parts.iter().all(|it| !it.starts_with(['_', '.']) && *it != "tests");
    is_public.then(|| parts.join("."))
}

/// The workspace's module that an installed file is a copy of.
fn original(resolver: &Resolver, copy: &File) -> Option<Module> {
    let installed = copy.path.ancestors().find(|dir| {
        copy.origin == FileOrigin::Foreign && (dir.ends_with("site-packages") || dir.ends_with("dist-packages"))
    })?;
    let module = copy.path.strip_prefix(installed).ok()?.with_extension("");
    let parts: Vec<_> = module.iter().filter_map(|part| part.to_str()).filter(|part| *part != "__init__").collect();
    package(resolver, &parts.join(".")).filter(|module| !module.files.is_empty())
}

fn paths(resolver: &Resolver, project: &Project) -> Arc<Paths> {
    resolver.tables.python.get_or(project.clone(), || {
        let installed =
            resolver.snapshot.python_environment(project, &resolver.tables.env).map(|it| it.site_packages());
        Arc::new(Paths { roots: resolver.snapshot.import_paths(project), installed: installed.unwrap_or_default() })
    })
}

fn module_at(resolver: &Resolver, base: &Path) -> Option<Module> {
    let files = |base: &Path| {
        let listed = |suffix| resolver.snapshot.file(&with_suffix(base, suffix)).map(|file| Arc::clone(&file.path));
        [".py", ".pyi"].into_iter().filter_map(listed).collect::<Vec<_>>()
    };
    let (package, plain) = (files(&base.join("__init__")), files(base));
    if package.is_empty() && !plain.is_empty() {
        return Some(Module { files: plain, folders: Vec::new() });
    }
    let holds_python = resolver.snapshot.files_under(base).iter().any(|file| file.language == Some(Language::Python));
    holds_python.then(|| Module { files: package, folders: vec![base.to_owned()] })
}
