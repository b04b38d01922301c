//! Gets a workspace ready, and tells how ready it is.

mod clients;
mod doctor;
mod init;
mod servers;
mod status;

pub use doctor::doctor;
pub use init::Setup;
pub use servers::{install_servers, list_servers, trust};
pub use status::status;
