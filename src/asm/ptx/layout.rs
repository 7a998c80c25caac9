//! Where a kernel's variables lie in memory.
//!
//! Shared memory follows ptxas 13: the variables that are used, a function's own before the
//! module's, each in the order declared, and then the dynamic ones at a multiple of 16.

use std::collections::{HashMap, HashSet};

use super::syntax::{Function, Module, Storage, Variable};
use crate::lir::Program;
use crate::model::Space;

#[derive(Default)]
pub struct Layout {
    ends: HashMap<Space, u64>,
    /// By the variable's declaration, since two functions may use one name.
    offsets: HashMap<*const Variable, u64>,
}

impl Layout {
    /// Lays out the shared and constant variables that `kernel` can reach.
    pub fn new(module: &Module, kernel: &Function, program: &mut Program) -> Layout {
        let functions = module.reachable(kernel);
        let used: HashSet<&str> =
            functions.iter().flat_map(|function| function.mentions()).collect();
        let declared =
            functions.iter().flat_map(|function| &function.variables).chain(&module.variables);
        let (sized, dynamic): (Vec<_>, Vec<_>) =
            declared.filter(|v| used.contains(v.name.as_str())).partition(|v| v.size.is_some());
        let mut layout = Layout::default();
        for variable in sized.into_iter().chain(dynamic) {
            if let Storage::Memory(space @ (Space::Shared | Space::Const)) = variable.storage {
                let offset = layout.allocate(variable, space, program);
                layout.offsets.insert(variable, offset);
            }
        }
        layout
    }

    pub fn offset(&self, variable: &Variable) -> Option<u64> {
        self.offsets.get(&std::ptr::from_ref(variable)).copied()
    }

    pub fn allocate(&mut self, variable: &Variable, space: Space, program: &mut Program) -> u64 {
        let end = self.ends.entry(space).or_default();
        let alignment =
            if variable.size.is_some() { variable.alignment } else { variable.alignment.max(16) };
        let offset = end.next_multiple_of(alignment);
        *end = offset + variable.size.unwrap_or(0);
        let symbol = variable.name.clone();
        program.variables.push(crate::model::Variable {
            symbol,
            space,
            offset,
            size: variable.size,
        });
        offset
    }
}
