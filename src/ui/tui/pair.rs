//! Working in pairs: who we are, and where the others are.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::session::share::Position;

pub const HOST: usize = 0;

pub struct Pair {
    pub role: Role,
    pub others: BTreeMap<usize, Position>,
    /// The one whose cursor ours follows.
    pub leader: Option<usize>,
}

pub enum Role {
    Alone,
    Host(PathBuf),
    Guest,
    /// A guest that has lost its host, and why.
    Stranded(&'static str),
}

impl Pair {
    pub fn new(role: Role) -> Pair {
        Pair { leader: matches!(role, Role::Guest).then_some(HOST), role, others: BTreeMap::new() }
    }

    pub fn is_guest(&self) -> bool {
        matches!(self.role, Role::Guest | Role::Stranded(_))
    }
}
