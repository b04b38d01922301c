//! The tests of `impact` and of `callers --from`.

mod answer;

mod bad_input;
mod breaking;
mod classes;
mod diffs;
mod edges;
mod formats;
mod gate;
mod instances;
mod kotlin;
mod recordings;
mod removals;
mod routes_found;
mod runners;
mod unnamed;
