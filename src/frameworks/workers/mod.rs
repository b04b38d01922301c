//! Cloudflare's Workers: the handlers of a script's default export and of its Durable Objects, which go by their names.

use super::{Framework, Frameworks};
use crate::base::model::SymbolKind;
use crate::base::text::is_among;
use crate::resolve::Decl;
use crate::syntax::Flags;

pub(super) struct Workers;

const HANDLERS: &str = "fetch queue scheduled email tail trace";
const OF_DURABLE_OBJECTS: &str = "fetch alarm webSocketMessage webSocketClose webSocketError";

impl Framework for Workers {
    fn family(&self) -> &'static str {
        "typescript"
    }

    fn entry_point(&self, cx: &Frameworks, symbol: &Decl) -> Option<String> {
        let is_handler = is_among(HANDLERS, symbol.name());
        let owner = symbol.owner().filter(|_| is_handler || is_among(OF_DURABLE_OBJECTS, symbol.name()))?;
        let (source, snapshot) = (&symbol.source, &cx.resolver.snapshot);
        let is_default = owner.def().is(Flags::DEFAULT)
            || (owner.def().is_anonymous() && symbol.path().len() == 1)
            || source.facts.exported_as(owner.name(), &source.text).any(|name| name == "default");
        let mut configs = snapshot.own_files().filter(|file| file.name().starts_with("wrangler."));
        let is_bound =
            |text: &str| owner.kind() == SymbolKind::Class && text.contains(&format!("\"{}\"", owner.name()));
        let is_called = configs.any(|config| {
            config.path.parent().is_some_and(|project| source.path().starts_with(project))
                && ((is_handler && is_default) || snapshot.text_satisfies(config, is_bound).unwrap_or(false))
        });
        is_called.then(|| "the runtime of Workers calls it by its name".to_owned())
    }
}
