//! What a file compiled to. Lines count from 1.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{BuildId, Listing, Member, Variant};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::names;
use crate::base::shared_text::SharedText;
use crate::model::{Assignment, LaunchFlags};
use crate::target::{Arch, Isa};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pipeline {
    /// What the user's own compiler emits.
    #[default]
    Stock,
    Vectorized,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Build {
    pub id: BuildId,
    /// How it was asked for.
    pub variant: Variant,
    pub file: PathBuf,
    pub arch: Arch,
    /// Of `asm`.
    pub isa: Isa,
    pub compiler: String,
    /// What it went through, which is stock wherever our passes cannot run.
    pub pipeline: Pipeline,
    /// What else decides the code: `headers`, `llvm` and `passes`, where they apply.
    pub built_with: BTreeMap<String, String>,
    /// Whether the other pipeline may give other code.
    pub has_twin: bool,
    /// In a preview, the symbol of the one kernel that has its code.
    pub only: Option<String>,
    /// Whether kernels of a binary are left out, for a reason that is among the warnings.
    pub is_partial: bool,
    /// Of a folder, the file that its first kernel is from.
    pub newest: Option<PathBuf>,
    /// The chips that the file can be built for.
    pub chips: Vec<Arch>,
    /// The files that lines link to, where they can be read.
    pub sources: Vec<SourceFile>,
    pub ir: Option<Listing>,
    pub asm: Listing,
    pub kernels: Vec<Kernel>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: SharedText,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kernel {
    pub symbol: String,
    /// If not, it is a function of a module that has no kernel.
    pub is_entry: bool,
    /// Of a large binary, only the chosen kernels are disassembled.
    pub is_only_listed: bool,
    /// `flip<0>(float*, int)`, and `flip<0>`.
    pub display_name: String,
    pub short_name: String,
    /// What stands for a short name that is still too long to read.
    pub nickname: Option<String>,
    /// Empty where a parameter's name is not known.
    pub parameters: Vec<String>,
    /// The type of each, where the symbol or the source shows them.
    pub types: Vec<String>,
    pub members: Vec<Member>,
    pub source: Option<Span>,
    /// Only machine code states them.
    pub registers: Option<u32>,
    /// Of the kernel, then of each function that it calls.
    pub asm_lines: Vec<RangeInclusive<u32>>,
    pub ir_lines: Vec<RangeInclusive<u32>>,
    /// Those of the same listing that hold Triton's own IR of it.
    pub gpu_ir_lines: Vec<RangeInclusive<u32>>,
}

impl Pipeline {
    pub fn other(self) -> Pipeline {
        if self == Pipeline::Stock { Pipeline::Vectorized } else { Pipeline::Stock }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Pipeline::Stock { "stock" } else { "vectorized" })
    }
}

impl Build {
    pub fn is_by_nvcc(&self) -> bool {
        self.compiler.starts_with("nvcc")
    }

    /// The index of another build's kernel in this one, even if its parameters have changed.
    pub fn counterpart(&self, kernel: &Kernel) -> Option<usize> {
        let by = |name: fn(&Kernel) -> &String| {
            self.kernels.iter().position(|own| name(own) == name(kernel))
        };
        by(|own| &own.symbol).or_else(|| by(|own| &own.short_name))
    }

    pub fn has_code_of(&self, kernel: usize) -> bool {
        self.kernels.get(kernel).is_some_and(|own| {
            !own.is_only_listed && self.only.as_ref().is_none_or(|only| own.symbol == *only)
        })
    }

    pub fn is_twin_of(&self, other: &Build) -> bool {
        self.variant == other.variant.twin()
    }

    pub fn why_no_ir(&self) -> String {
        if self.is_by_nvcc() {
            "nvcc exposes no IR".to_owned()
        } else {
            format!("{} input has no IR", self.isa)
        }
    }

    /// Refuses an `--arg` that names a parameter of none of these kernels.
    pub fn check_arguments(&self, flags: &LaunchFlags, kernels: &[usize]) -> Result<(), String> {
        let all = || kernels.iter().map(|&kernel| &self.kernels[kernel]);
        let is_stray = |assignment: &&Assignment| {
            all().all(|own| own.by_offset(assignment).parameter(&own.parameters).is_none())
        };
        let Some(stray) = flags.arguments.iter().find(is_stray).filter(|_| !kernels.is_empty())
        else {
            return Ok(());
        };
        let (name, start) = (&stray.name, stray.name.split(['.', '[']).next().unwrap_or_default());
        let members = all().flat_map(|own| own.members.iter().map(|member| own.name_of(member)));
        let members =
            BTreeSet::from_iter(members.filter(|own| own.split('.').next() == Some(start)));
        Err(match name.contains('.') {
            true if !members.is_empty() => format!(
                "--arg: the code uses no field `{name}`; it has: {}",
                Vec::from_iter(members).join(", ")
            ),
            is_field => format!(
                "--arg: no parameter is named `{name}`; the parameters are: {}{}",
                self.parameter_names(kernels),
                if is_field {
                    ". Where the names of a struct's fields are not known, \
                    one is set by its offset, as in `p+8=16`"
                } else {
                    ""
                }
            ),
        })
    }

    /// Of all these kernels, as a list. One with no name goes by its position.
    pub fn parameter_names(&self, kernels: &[usize]) -> String {
        let all = kernels.iter().flat_map(|&kernel| (0..).zip(&self.kernels[kernel].parameters));
        let name = |(position, name): (u32, &String)| match name.as_str() {
            "" => position.to_string(),
            _ => name.clone(),
        };
        Vec::from_iter(all.map(name).collect::<BTreeSet<String>>()).join(", ")
    }

    pub fn kernels_named(&self, name: &str) -> Vec<usize> {
        Kernel::matching(&self.kernels, name)
    }
}

impl Kernel {
    /// With nothing known of it but its symbol.
    pub fn named(symbol: &str) -> Kernel {
        let (display_name, short_name) = (names::display(symbol), names::short(symbol));
        Kernel { symbol: symbol.to_owned(), display_name, short_name, ..Kernel::default() }
    }

    /// The kernels that have `name` as their symbol or their name; failing those, that contain it.
    pub fn matching(kernels: &[Kernel], name: &str) -> Vec<usize> {
        let squeezed = |text: &str| text.replace(' ', "");
        let name = squeezed(name);
        let tests: [&dyn Fn(&Kernel) -> bool; 3] = [
            &|kernel| {
                // The first of a script's namesakes has their common name as its symbol.
                let symbol = Some(&kernel.symbol).filter(|own| *own != kernel.bare_name());
                [&kernel.short_name, &kernel.display_name]
                    .into_iter()
                    .chain(symbol)
                    .chain(&kernel.nickname)
                    .any(|own| squeezed(own) == name)
            },
            &|kernel| kernel.bare_name() == name,
            &|kernel| {
                squeezed(&kernel.display_name).contains(&name) || kernel.symbol.contains(&name)
            },
        ];
        let passing = |test: &dyn Fn(&Kernel) -> bool| {
            (0..kernels.len()).filter(|&i| test(&kernels[i])).collect()
        };
        tests
            .into_iter()
            .map(passing)
            .find(|found: &Vec<usize>| !found.is_empty())
            .unwrap_or_default()
    }

    /// With no parameters.
    pub fn label(&self) -> &str {
        self.nickname.as_ref().unwrap_or(&self.short_name)
    }

    /// With its parameters, if there is room.
    pub fn title(&self) -> &str {
        self.nickname.as_ref().unwrap_or(&self.display_name)
    }

    /// `params.source.stride`.
    pub fn name_of(&self, member: &Member) -> String {
        let named = self.parameters.get(member.parameter).filter(|own| !own.is_empty());
        named.cloned().unwrap_or(member.parameter.to_string()) + &member.path
    }

    /// The name of the member at so many bytes into a parameter, where that is known.
    pub fn member_at(&self, parameter: usize, offset: Option<u32>) -> Option<String> {
        let is_there =
            |own: &&Member| (own.parameter, own.offset) == (parameter, offset.unwrap_or(0));
        self.members.iter().find(is_there).map(|own| self.name_of(own))
    }

    /// `p+8` for `p.a.data`, which scripts and baselines can rely on with any compiler.
    pub fn stable_name(&self, name: &str) -> String {
        let member = self.members.iter().find(|own| self.name_of(own) == name);
        member.map_or(name.to_owned(), |own| {
            format!("{}+{}", &name[..name.len() - own.path.len()], own.offset)
        })
    }

    pub fn stable_names(&self, names: &[String]) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(names.iter().map(|own| self.stable_name(own))))
    }

    /// The same with its parameter and its offset, if it names a member.
    pub fn by_offset(&self, assignment: &Assignment) -> Assignment {
        match self.members.iter().find(|own| self.name_of(own) == assignment.name) {
            Some(member) => Assignment {
                name: assignment.name[..assignment.name.len() - member.path.len()].to_owned(),
                offset: Some(member.offset + assignment.offset.unwrap_or(0)),
                value: assignment.value.clone(),
            },
            None => assignment.clone(),
        }
    }

    /// The name with no namespace and no template arguments.
    pub fn bare_name(&self) -> &str {
        let untemplated = self.short_name.split('<').next().unwrap_or_default();
        untemplated.rsplit("::").next().unwrap_or_default()
    }
}
