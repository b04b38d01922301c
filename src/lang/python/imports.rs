//! Where Python's imports lead.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::projects::{environment, site_packages};
use super::roots::{editable_roots, import_paths_by, module_roots, own_paths, package_folders, python_path};
use super::scripts::hides_standard;
use super::{PYTHON, Python, is_package, module_path};
use crate::base::memo::Memo;
use crate::base::text::is_among;
use crate::lang::Imports;
use crate::resolve::{Decl, ImportTarget, Module, Resolution, ResolveContext, Resolver, Source};
use crate::syntax::TokenId;
use crate::workspace::{File, FileOrigin, Project, join, shared_depth, with_suffix};

#[derive(Default)]
pub struct SearchPaths {
    by_project: Memo<Project, Arc<ImportPaths>>,
    /// The folders that hold the modules of the project at each root.
    shipped: Memo<PathBuf, Arc<[PathBuf]>>,
    /// The folder of each package that a build names.
    renamed: OnceLock<Vec<(String, PathBuf)>>,
    /// The folders of any repo that offer a top-level module, by its name.
    providers: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
}

/// Where one project's absolute imports are looked up.
struct ImportPaths {
    /// Those that come before the standard library.
    own: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    installed: Vec<PathBuf>,
}

impl Imports for Python {
    fn decide(&self, ctx: &mut ResolveContext, source: &Arc<Source>, token: TokenId) -> Option<Vec<Resolution>> {
        super::keywords::meaning(ctx, source, token)
    }

    fn resolve(&self, resolver: &Resolver, from: &Path, specifier: &str) -> ImportTarget {
        resolve(resolver, from, specifier)
    }

    fn resolve_installed(&self, resolver: &Resolver, from: &Path, specifier: &str) -> Option<Module> {
        let name = specifier.trim_start_matches('.');
        let (dots, above) = (specifier.len() - name.len(), from.ancestors().skip(1));
        let bases: Vec<_> = if dots == 0 { above.skip(1).collect() } else { above.skip(dots - 1).take(1).collect() };
        let files = bases
            .into_iter()
            .map(|base| join(base, &name.replace('.', "/")))
            .flat_map(|place| [place.join("__init__.py"), with_suffix(&place, ".py")]);
        Module::of_files(files.filter_map(|file| resolver.file_at(&file)).take(1))
    }

    fn package(&self, resolver: &Resolver, name: &str) -> Option<Module> {
        package(resolver, name)
    }

    fn submodule(&self, resolver: &Resolver, folders: &[PathBuf], name: &str) -> Option<Module> {
        submodule(resolver, folders, name)
    }

    fn twins(&self, resolver: &Resolver, symbol: &Decl) -> Vec<Decl> {
        resolver.with_stub(symbol, &[(".py", ".pyi")])
    }

    fn may_lead_to(&self, resolver: &Resolver, from: &Source, specifier: &str, file: &Path) -> bool {
        super::search_path::may_lead_to(resolver, from, specifier, file)
    }

    fn originals(&self, resolver: &Resolver, copy: &File) -> Vec<Module> {
        Vec::from_iter(original(resolver, copy))
    }

    fn rivals(&self, resolver: &Resolver, path: &Path) -> Vec<PathBuf> {
        let under = |root: &Path| {
            let module = path.strip_prefix(root).ok()?;
            let mut folders = providers(resolver, path, Path::new(module.iter().next()?).file_stem()?.to_str()?);
            folders.remove(folders.iter().position(|it| it == root)?);
            Some(folders.iter().map(|it| it.join(module)).filter(|it| resolver.snapshot.file(it).is_some()).collect())
        };
        resolver.snapshot.ancestors(path).skip(1).find_map(under).unwrap_or_default()
    }

    fn as_path(&self, dotted: &str) -> String {
        let name = dotted.trim_start_matches('.');
        let start = match dotted.len() - name.len() {
            0 => String::new(),
            dots => format!("./{}", "../".repeat(dots - 1)),
        };
        start + &name.replace('.', "/")
    }

    /// The last two parts of its dotted name.
    fn loaded_name(&self, module: &Source) -> Option<String> {
        let path = module_path(module.path());
        let mut parts = path.iter().rev().filter_map(|part| part.to_str());
        let (name, package) = (parts.next()?, parts.next()?);
        (module.language == Some(PYTHON)).then(|| format!("{package}.{name}"))
    }
}

pub(super) const STANDARD_LIBRARY: &str = "__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 \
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
pub(super) const UNSHIPPED: &str =
    "tests test testing examples docs doc scripts tools benchmarks conftest setup noxfile src";

fn resolve(resolver: &Resolver, from: &Path, specifier: &str) -> ImportTarget {
    let name = specifier.trim_start_matches('.');
    if let dots @ 1.. = specifier.len() - name.len() {
        let package =
            from.ancestors().nth(dots).and_then(|dir| module_at(resolver, &join(dir, &name.replace('.', "/"))));
        return package.map_or(ImportTarget::Unknown, ImportTarget::Module);
    }
    let project = resolver.snapshot.project_of(from, PYTHON);
    let paths = paths(resolver, &project);
    let ImportPaths { own, roots, installed } = &*paths;
    // Running a script or a test puts the first folder above it that is no package on the path.
    let script =
        resolver.snapshot.ancestors(from).skip(1).find(|dir| !is_package(&resolver.snapshot, dir)).map(Path::to_owned);
    let top = name.split('.').next().unwrap_or(name);
    let is_standard = is_among(STANDARD_LIBRARY, top);
    let search: Vec<_> = if is_standard {
        let hides = |dir: &PathBuf| {
            let neighbour = module_at(resolver, &dir.join(top)).filter(|_| !own.contains(dir));
            neighbour.is_some_and(|neighbour| hides_standard(resolver, from, top, &neighbour))
        };
        script.filter(hides).into_iter().chain(own.iter().cloned()).collect()
    } else {
        script.into_iter().chain(roots.iter().cloned()).chain(providers(resolver, from, top)).collect()
    };

    let found = name.split('.').try_fold(Module { files: Vec::new(), folders: search }, |parent, part| {
        submodule(resolver, &parent.folders, part)
    });
    let found = found.or_else(|| renamed(resolver, from, name));
    let is_installed = || installed.iter().any(|dir| dir.join(top).is_dir() || dir.join(format!("{top}.py")).is_file());
    match found {
        // A mere folder of the same name does not hide a real package.
        Some(module) if !module.files.is_empty() || !(is_standard || is_installed()) => ImportTarget::Module(module),
        _ if is_standard || is_installed() => ImportTarget::Foreign,
        _ => ImportTarget::Unknown,
    }
}

/// The module in a package that a build ships under another name than its folder's.
fn renamed(resolver: &Resolver, from: &Path, name: &str) -> Option<Module> {
    let all = resolver.language_tables().python.renamed.get_or_init(|| {
        let manifests = resolver.snapshot.files_named(&["pyproject.toml", "setup.cfg", "setup.py"]);
        let roots: BTreeSet<_> = manifests.filter_map(|file| file.path.parent()).collect();
        let folders = roots.into_iter().flat_map(|root| package_folders(&resolver.snapshot, root));
        folders.filter(|(package, _)| !package.is_empty()).collect()
    });
    let inside = |(package, folder): &(String, PathBuf)| {
        let rest = name.strip_prefix(package).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        Some((shared_depth(folder, from), module_at(resolver, &join(folder, &rest.replace('.', "/")))?))
    };
    all.iter().filter_map(inside).max_by_key(|(depth, _)| *depth).map(|(_, module)| module)
}

pub(super) fn shipped_roots(resolver: &Resolver, root: &Path) -> Arc<[PathBuf]> {
    resolver.language_tables().python.shipped.get_or(root.to_owned(), || module_roots(&resolver.snapshot, root).into())
}

/// The module with this dotted name, or that a distribution of this name most likely provides.
fn package(resolver: &Resolver, name: &str) -> Option<Module> {
    let project = resolver.snapshot.project_of(&resolver.snapshot.root.join("_"), PYTHON);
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

pub(super) fn all_providers(resolver: &Resolver) -> &FxHashMap<String, Vec<PathBuf>> {
    resolver.language_tables().python.providers.get_or_init(|| {
        let snapshot = &resolver.snapshot;
        let projects = snapshot.files_named(PYTHON.projects.layout().manifests).filter_map(|file| file.path.parent());
        let projects: BTreeSet<_> = projects.chain(snapshot.repos().map(|it| it.root.as_path())).collect();
        let mut all: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
        for root in projects.into_iter().flat_map(|project| module_roots(snapshot, project)) {
            let files = snapshot.files_under(&root).iter().filter(|file| file.language == Some(PYTHON));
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

/// The workspace's module that an installed file is a copy of.
fn original(resolver: &Resolver, copy: &File) -> Option<Module> {
    let installed = copy.path.ancestors().find(|dir| {
        copy.origin == FileOrigin::Foreign && (dir.ends_with("site-packages") || dir.ends_with("dist-packages"))
    })?;
    let module = copy.path.strip_prefix(installed).ok()?.with_extension("");
    let parts: Vec<_> = module.iter().filter_map(|part| part.to_str()).filter(|part| *part != "__init__").collect();
    package(resolver, &parts.join(".")).filter(|module| !module.files.is_empty())
}

fn paths(resolver: &Resolver, project: &Project) -> Arc<ImportPaths> {
    resolver.language_tables().python.by_project.get_or(project.clone(), || {
        let installed = environment(&resolver.snapshot, project, resolver.env()).map(|root| site_packages(&root));
        for folder in installed.iter().flatten() {
            resolver.depend_on_folder(folder);
        }
        let (snapshot, installed) = (&resolver.snapshot, installed.unwrap_or_default());
        let editable = installed.iter().flat_map(|site| editable_roots(snapshot, site));
        let own = [python_path(project, resolver.env()), own_paths(snapshot, project)].concat();
        // What is installed says which of several projects with one package is meant.
        let of_repo = import_paths_by(snapshot, project, |root| shipped_roots(resolver, root).to_vec());
        let roots = own.iter().cloned().chain(editable).chain(of_repo).collect();
        Arc::new(ImportPaths { own, roots, installed })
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
    let holds_python = resolver.snapshot.files_under(base).iter().any(|file| file.language == Some(PYTHON));
    holds_python.then(|| Module { files: package, folders: vec![base.to_owned()] })
}

/// The module `name` in the first of `folders` that has it, or else a namespace package spread over them.
fn submodule(resolver: &Resolver, folders: &[PathBuf], name: &str) -> Option<Module> {
    let mut namespace = Module::default();
    for module in folders.iter().filter_map(|folder| module_at(resolver, &folder.join(name))) {
        if !module.files.is_empty() {
            return Some(module);
        }
        namespace.folders.extend(module.folders);
    }
    (!namespace.folders.is_empty()).then_some(namespace)
}
