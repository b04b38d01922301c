//! The routes that an application serves.

use serde::{Deserialize, Serialize};

use super::{Certainty, Coverage, Location};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RouteList {
    pub coverage: Coverage,
    pub notes: Vec<String>,
    pub results: Vec<RouteEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RouteEntry {
    /// `ANY`, if it takes them all.
    pub method: String,
    pub route: String,
    pub name: Option<String>,
    /// An id, the place of a function that has no name, or a dependency's name for its own.
    pub handler: String,
    pub certainty: Certainty,
    /// Where the route is declared.
    #[serde(flatten)]
    pub location: Location,
}
