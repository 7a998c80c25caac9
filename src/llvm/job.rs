//! What the worker is asked and what it answers: plain data, a line of JSON each way.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{Input, IrFacts, Trace};
use crate::target::Arch;

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// The user's file, as they named it.
    pub file: PathBuf,
    pub input: Input,
    /// Without one, the module's own.
    pub arch: Option<Arch>,
    pub passes: Option<String>,
    pub vectorize: bool,
    /// Whether nothing outside the module calls its functions, as HIP has it.
    pub is_whole_program: bool,
    /// The symbol of the one kernel that gets code. The others only return.
    pub only: Option<String>,
}

/// What to do with a job.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Lower,
    Trace(Tracing),
    /// Makes those of the cuts of a kind that are in the range.
    Cut(Cut, Range<usize>),
}

/// LLVM's options for this hold for the whole process, so each takes a worker of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracing {
    pub part: Part,
    /// The kernel, and then the functions that it calls in the end.
    pub symbols: Vec<String>,
    /// The index of the step, within this part, after which the whole module is wanted.
    pub module_after: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Optimizer,
    /// All that follows the optimizer.
    Lowering,
}

/// Its steps have no numbers and no changes yet.
#[derive(Default, Serialize, Deserialize)]
pub struct Traced {
    pub trace: Trace,
    pub module: Option<String>,
}

/// A way to make a module smaller.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Cut {
    /// An instruction whose result nothing uses, such as a store, is erased.
    Effect,
    /// A branch always goes this way.
    Branch(bool),
    /// A number becomes 0.
    Zero,
    /// A value becomes one of its own operands.
    Operand,
}

#[derive(Serialize, Deserialize)]
pub struct Lowered {
    pub arch: Arch,
    pub llvm_version: String,
    pub ir: String,
    /// The source of each line of `ir`.
    pub ir_sources: Vec<Option<Span>>,
    /// By its line, for an access in inlined code: its own place, and then each caller's.
    pub ir_calls: HashMap<u32, Vec<Span>>,
    pub asm: String,
    /// The lines of `ir`, counted from 1, behind each line of `asm`.
    pub asm_links: Vec<Vec<u32>>,
    pub functions: Vec<Function>,
    pub facts: IrFacts,
    /// Whether the stock and the vectorized pipeline can differ on this module.
    pub has_copies: bool,
    /// Whether the module would do for either vendor.
    pub is_portable: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub symbol: String,
    /// Empty where a parameter has no name.
    pub parameters: Vec<String>,
    pub first_line: u32,
    pub last_line: u32,
}

impl Job {
    /// Empty unless the input is an `.ll` file.
    pub fn text(&self) -> &str {
        if let Input::Text(text) = &self.input { text } else { "" }
    }

    /// The first line of an `.ll` input that holds `code`, or else 0. LLVM's verifier and back end
    /// quote what they reject, but don't say where it is.
    pub fn line_holding(&self, code: &str) -> u32 {
        let code = code.split(", align").next().unwrap_or(code);
        let holds = |line: &str| {
            line.contains(code)
                && !line.trim_start().starts_with(";")
                && !line.starts_with("declare")
        };
        (1..)
            .zip(self.text().lines())
            .find(|(_, line)| !code.is_empty() && holds(line))
            .map_or(0, |(number, _)| number)
    }
}
