//! The ways in: the command line, MCP and HTTP, the daemon between them and the engine, and the writing of answers.

pub mod cli;
mod daemon;
mod mcp;
mod render;
mod serve;
