//! What every layer stands on: plain data, text, the system, git, config and the caches.

pub mod budget;
pub mod config;
pub mod git;
pub mod graph;
pub mod http;
pub mod memo;
pub mod model;
pub mod os;
pub mod process;
pub mod store;
pub mod text;
pub mod threads;
