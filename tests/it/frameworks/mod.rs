//! Frameworks, each on a small application that the real framework runs.

mod app;
mod go;
mod node;
mod python;
mod unnamed;
