//! Sharing indexes with a team: `symnav serve`, `scip push` and `scip pull`.
//!
//! The repos and their real indexes are those of `cross_repo`. Everything listens on loopback.

mod http;
mod mock;
mod people;
mod seaweed;
mod server;

mod access;
mod bucket;
mod credentials;
mod faults;
mod generations;
mod mcp;
mod no_source;
mod private_files;
mod sourcegraph;
mod stores;
mod story;
