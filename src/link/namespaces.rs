//! Linkage.

use super::Linkage;

pub(super) static LINKAGE: Linkage = Linkage::NONE;
