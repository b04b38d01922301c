//! Frameworks, each on a small application that the real framework runs.

mod app;
mod components;
mod conventions;
mod decisive;
mod django_fields;
mod everyday;
mod go;
mod indirect;
mod java;
mod node;
mod outside;
mod python;
mod reflected;
mod requests;
mod unnamed;
