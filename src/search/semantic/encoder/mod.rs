//! A sentence model that runs on the CPU.

#[cfg(not(feature = "semantic"))]
mod absent;
#[cfg(feature = "semantic")]
mod bert;
#[cfg(feature = "semantic")]
mod hub;

#[cfg(not(feature = "semantic"))]
pub use absent::{Encoder, fetch};
#[cfg(feature = "semantic")]
pub use {bert::Encoder, hub::fetch};
