//! How places, symbols and text are named in an answer. It is the one way by which a repo's text gets there, with its
//! secrets masked unless they are asked for.

use std::path::Path;

use super::Inputs;
use super::gaps::Gaps;
use crate::base::model::{Certainty, Location, MASKED, Request, RouteEntry, Span, Symbol};
use crate::base::text::{Text, mask_secrets};
use crate::frameworks::{Route, RouteHandler};
use crate::resolve::{Decl, Source};
use crate::syntax::{Def, Description, describe};
use crate::workspace::{FileOrigin, Snapshot};

pub struct Presenter<'a> {
    request: &'a Request,
    dir: &'a Path,
    snapshot: &'a Snapshot,
    gaps: &'a Gaps<'a>,
}

impl<'a> Presenter<'a> {
    pub(super) fn new(Inputs { request, dir, resolver, .. }: Inputs<'a>, gaps: &'a Gaps<'a>) -> Presenter<'a> {
        Presenter { request, dir, snapshot: &resolver.snapshot, gaps }
    }

    pub fn location(&self, path: &Path, text: &Text, offset: u32) -> Location {
        let position = text.position(offset);
        let (repo, path) = (self.snapshot.repo_of(path).name.clone(), self.snapshot.display(path));
        Location { repo, path, line: position.line, column: position.column }
    }

    pub fn id(&self, symbol: &Decl) -> String {
        format!("{}:{}", self.file_id(symbol.source.path()), symbol.qualified_name())
    }

    pub fn file_id(&self, path: &Path) -> String {
        format!("{}//{}", self.snapshot.repo_of(path).name, self.snapshot.display(path))
    }

    /// A path as messages give it: with its repo, unless that is the one that was asked from.
    pub fn path(&self, path: &Path) -> String {
        if self.snapshot.repo_of(path) == self.snapshot.repo_of(self.dir) {
            self.snapshot.display(path)
        } else {
            self.file_id(path)
        }
    }

    /// A place as messages give it.
    pub fn line(&self, source: &Source, offset: u32) -> String {
        format!("{}:{}", self.path(source.path()), source.text.position(offset).line)
    }

    pub fn symbol(&self, symbol: &Decl) -> Symbol {
        let location = self.location(symbol.source.path(), &symbol.source.text, symbol.def().name.start);
        Symbol { id: self.id(symbol), name: symbol.name().to_owned(), kind: symbol.kind(), location }
    }

    pub fn endpoint(&self, route: &Route, certainty: Certainty) -> RouteEntry {
        let Route { source, span, .. } = route;
        let handler = match &route.handler {
            RouteHandler::Symbol(symbol) | RouteHandler::Conventional(symbol) => self.id(symbol),
            RouteHandler::Inline(function) => {
                let at = source.text.position(function.start);
                format!("{}:{}:{}", self.file_id(source.path()), at.line, at.column)
            }
            RouteHandler::Foreign(name) => name.clone(),
        };
        RouteEntry {
            method: route.method.unwrap_or("ANY").to_owned(),
            route: self.mask(&route.path),
            name: route.name.as_ref().map(|(name, _)| self.mask(name)),
            handler,
            certainty: if route.is_sure { certainty } else { Certainty::Possible },
            location: self.location(source.path(), &source.text, span.start),
        }
    }

    /// A whole file as the asker may see it. A secret can begin outside the part that is quoted.
    pub fn visible<'t>(&self, text: &'t Text) -> &'t Text {
        if self.request.show_secrets { text } else { text.masked() }
    }

    /// The line at `offset`.
    pub fn snippet(&self, text: &Text, offset: u32) -> String {
        let visible = self.visible(text);
        let snippet = visible.snippet(offset);
        if !std::ptr::eq(visible, text) && snippet != text.snippet(offset) {
            self.gaps.note(MASKED.to_owned());
        }
        snippet
    }

    /// The line at `offset`, unless the file is not for the asker.
    pub fn quote(&self, source: &Source, offset: u32) -> String {
        if self.may_show(source) { self.snippet(&source.text, offset) } else { String::new() }
    }

    /// A stranger's answer may rest on installed packages, but shows only what is tracked.
    pub fn may_show(&self, source: &Source) -> bool {
        self.request.confined_to.is_none() || source.file.origin == FileOrigin::Own
    }

    pub fn excerpt<'t>(&self, text: &'t Text, span: Span) -> &'t str {
        let excerpt = self.visible(text).slice(span);
        if excerpt != text.slice(span) {
            self.gaps.note(MASKED.to_owned());
        }
        excerpt
    }

    pub fn describe(&self, source: &Source, def: &Def) -> Description {
        let (written, visible): (&Text, _) = (&source.text, self.visible(&source.text));
        let description = describe(&source.facts, visible, def);
        if !std::ptr::eq(visible, written) && description != describe(&source.facts, written, def) {
            self.gaps.note(MASKED.to_owned());
        }
        description
    }

    /// For text that stands by itself, such as a commit's message.
    pub fn mask(&self, text: &str) -> String {
        self.masked(text).inspect(|_| self.gaps.note(MASKED.to_owned())).unwrap_or_else(|| text.to_owned())
    }

    /// Nothing, if the asker may see `text` as it is. The answer gets no note.
    pub fn masked(&self, text: &str) -> Option<String> {
        (!self.request.show_secrets).then(|| mask_secrets(text)).flatten()
    }

    /// For what a server says about a file, which may quote just the secret part of a line.
    pub fn mask_about(&self, text: &Text, message: &str) -> String {
        let (written, visible) = (text.as_str(), self.visible(text).as_str());
        let mut message = self.mask(message);
        let mut at = if std::ptr::eq(written, visible) { written.len() } else { 0 };
        while let Some(start) = visible[at..].find('*').map(|start| at + start) {
            at = visible[start..].find(|c| c != '*').map_or(visible.len(), |length| start + length);
            let secret = &written[start..at];
            if secret.len() >= SHORTEST_QUOTED && secret != &visible[start..at] && message.contains(secret) {
                message = message.replace(secret, &visible[start..at]);
                self.gaps.note(MASKED.to_owned());
            }
        }
        message
    }
}

/// A shorter secret would match ordinary words.
const SHORTEST_QUOTED: usize = 8;
