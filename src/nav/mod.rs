//! The questions about one symbol or one file, with a file for each.

mod callees;
mod callers;
mod definition;
mod diagnostics;
mod exports;
mod history;
mod implementations;
mod outline;
mod references;
mod routes;
mod tree;

pub use callees::callees;
pub use callers::callers;
pub use definition::definition;
pub use diagnostics::diagnostics;
pub use exports::exports;
pub use implementations::implementations;
pub use outline::outline;
pub use references::references;
pub use routes::routes;
