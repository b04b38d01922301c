//! Rename, refactor, apply and undo. Every test that writes compares whole trees, byte for byte.

mod applying;
mod bad_input;
mod choices;
mod conventions;
mod crashes;
mod installed;
mod kotlin;
mod moves;
mod names;
mod output;
mod plan;
mod properties;
mod renames;
mod repos;
mod running;
mod sample;
mod stand_ins;
mod symbols;
mod unnamed;
mod verification;
