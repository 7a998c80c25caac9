//! Deciding how a kernel is launched: from flags, comments and the code, and failing those a guess.

mod assignment;
pub mod comment;
mod flags;
mod guess;

use serde::{Deserialize, Serialize};

pub use assignment::Assignment;
pub use flags::{LaunchFlags, Shape};

use crate::diagnostic::Place;
use crate::isa::{Argument, Kind, Program};
use crate::warp::Launch;
use guess::Draft;

/// Where a value of the launch comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Provenance {
    Keys,
    CommandLine,
    Comment(Place),
    /// `.reqntid`.
    Required,
    Host(Place),
    Guess,
}

impl std::fmt::Display for Provenance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Provenance::Keys => f.write_str("typed here"),
            Provenance::CommandLine => f.write_str("from the command line"),
            Provenance::Comment(place) => write!(f, "from the comment at line {}", place.line),
            Provenance::Required => f.write_str("required by the kernel"),
            Provenance::Host(place) => write!(f, "from {}", place.short()),
            Provenance::Guess => f.write_str("a guess"),
        }
    }
}

/// One value of the launch, as the user would type it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    /// `block`, `grid`, or an argument's name.
    pub name: String,
    pub is_argument: bool,
    pub value: String,
    pub provenance: Provenance,
}

/// What is constant in one `<<<>>>`. Its arguments go by position.
#[derive(Clone, PartialEq)]
pub struct HostLaunch {
    pub display_name: String,
    pub place: Place,
    /// If the kernel has another number of parameters, the host split a struct, and positions are off.
    pub argument_count: usize,
    pub flags: LaunchFlags,
}

pub type Layer = (Provenance, LaunchFlags);

/// What `--arg` calls an argument: its parameter's name or position, then a field's offset.
pub fn argument_name(argument: &Argument, parameters: &[String]) -> String {
    let named = parameters.get(argument.parameter).filter(|name| !name.is_empty());
    let parameter = named.cloned().unwrap_or(argument.parameter.to_string());
    argument.offset.map_or(parameter.clone(), |offset| format!("{parameter}+{offset}"))
}

/// The launch that `layers` ask for, the earliest winning, with every value that matters.
pub fn resolve(
    program: &Program,
    parameters: &[String],
    most_threads: Option<u32>,
    layers: &[Layer],
) -> Result<(Launch, Vec<Setting>), (Provenance, String)> {
    let first = |pick: &dyn Fn(&LaunchFlags) -> Option<Shape>| {
        layers
            .iter()
            .find_map(|(provenance, flags)| Some((pick(flags)?.0, provenance.clone())))
            .unzip()
    };
    let ((block, block_from), (grid, grid_from)) =
        (first(&|flags| flags.block), first(&|flags| flags.grid));
    let given = |argument: &Argument| {
        let names_it = |assignment: &&Assignment| assignment.names(argument, parameters);
        layers.iter().find_map(|(provenance, flags)| {
            Some((flags.arguments.iter().rfind(names_it)?, provenance))
        })
    };
    let bits = |(index, argument): (usize, &Argument)| {
        given(argument)
            .map(|(assignment, from)| {
                assignment.bits(index, argument).map_err(|why| (from.clone(), why))
            })
            .transpose()
    };
    let arguments = program.arguments.iter().enumerate().map(bits).collect::<Result<_, _>>()?;
    let launch = guess::complete(program, &Draft { block, grid, arguments, most_threads });

    let shape = |name: &str, shape: [u32; 3], from: Option<Provenance>| Setting {
        name: name.to_owned(),
        is_argument: false,
        value: Shape(shape).to_string(),
        provenance: from.unwrap_or(Provenance::Guess),
    };
    let mut settings =
        vec![shape("block", launch.block, block_from), shape("grid", launch.grid, grid_from)];
    let mut arguments: Vec<_> = program.arguments.iter().zip(&launch.arguments).collect();
    arguments.sort_by_key(|(argument, _)| (argument.parameter, argument.offset));
    for (argument, &bits) in arguments {
        let (value, provenance) = match given(argument) {
            Some((assignment, from)) => (assignment.value.clone(), from.clone()),
            None if argument.is_pointer || !argument.matters => continue,
            None if argument.ty.kind == Kind::Float => {
                (format!("{:?}", argument.ty.float(bits)), Provenance::Guess)
            }
            None => (bits.to_string(), Provenance::Guess),
        };
        settings.push(Setting {
            name: argument_name(argument, parameters),
            is_argument: true,
            value,
            provenance,
        });
    }
    Ok((launch, settings))
}
