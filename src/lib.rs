//! Audited code navigation for coding agents: every occurrence is accounted for, and an answer says
//! what it could not check.
//!
//! The stable interfaces are the commands, the MCP tools and their JSON. `docs/architecture.md` maps
//! the modules, which are private.

mod cli;
mod config;
mod engine;
mod git;
mod link;
mod lsp;
mod mcp;
mod model;
mod process;
mod render;
mod search;
mod store;
// No command reads an index yet; the benchmarks do, through `benches/scip_dump.rs`.
#[cfg(test)]
mod scip;
mod syntax;
mod text;
mod workspace;

pub use cli::main;
