//! Deciding how a kernel is launched: from flags, comments and the code, and failing those a guess.

mod assignment;
pub mod comment;
mod flags;
mod guess;

use serde::{Deserialize, Serialize};

pub use assignment::Assignment;
pub use flags::{LaunchFlags, Shape};
pub use guess::Guesser;

use crate::diagnostic::Place;
use crate::isa::{Argument, Kind, Program};
use crate::warp::Launch;
use guess::{Draft, Knob};

/// Where a value of the launch comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Provenance {
    Keys,
    CommandLine,
    Comment(Place),
    /// `.reqntid`.
    Required,
    /// With the number of different launches that the host code has.
    Host(Place, usize),
    Guess,
}

impl std::fmt::Display for Provenance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Provenance::Keys => f.write_str("typed here"),
            Provenance::CommandLine => f.write_str("from the command line"),
            Provenance::Comment(place) => write!(f, "from the comment at {}", place.short()),
            Provenance::Required => f.write_str("required by the kernel"),
            Provenance::Host(place, 1) => write!(f, "from {}", place.short()),
            Provenance::Host(place, count) => {
                write!(f, "from {}, one of {count} launches", place.short())
            }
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
    /// An argument's name by position, as `2` or `2+8`.
    pub position: String,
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

/// A kernel's launch, and where each of its values came from.
pub struct Plan {
    pub launch: Launch,
    pub settings: Vec<Setting>,
    /// The values that are no guess.
    pub draft: Draft,
}

impl Plan {
    pub fn has_guess(&self) -> bool {
        self.settings.iter().any(|setting| setting.provenance == Provenance::Guess)
    }
}

/// One value of `launch`, as a guess.
pub fn guessed(knob: Knob, launch: &Launch, program: &Program, parameters: &[String]) -> Setting {
    let (name, value) = match knob {
        Knob::Block => ("block".to_owned(), Shape(launch.block).to_string()),
        Knob::Grid => ("grid".to_owned(), Shape(launch.grid).to_string()),
        Knob::Argument(index) => {
            let (argument, bits) = (&program.arguments[index], launch.arguments[index]);
            let value = match argument.ty.kind {
                Kind::Float => format!("{:?}", argument.ty.float(bits)),
                _ => (argument.ty.sign_extend(bits) as i64).to_string(),
            };
            (argument_name(argument, parameters), value)
        }
    };
    Setting {
        name,
        position: match knob {
            Knob::Argument(index) => argument_name(&program.arguments[index], &[]),
            Knob::Block | Knob::Grid => String::new(),
        },
        is_argument: matches!(knob, Knob::Argument(_)),
        value,
        provenance: Provenance::Guess,
    }
}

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
) -> Result<Plan, (Provenance, String)> {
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
            .or(argument.is_shared_offset.then_some(Ok(0)))
            .transpose()
    };
    let arguments = program.arguments.iter().enumerate().map(bits).collect::<Result<_, _>>()?;
    let draft = Draft { block, grid, arguments, most_threads, parameters: parameters.to_vec() };
    let launch = Guesser::new(program, &draft).complete();

    let guess = |knob: Knob| guessed(knob, &launch, program, parameters);
    let shape = |knob: Knob, from: Option<Provenance>| Setting {
        provenance: from.unwrap_or(Provenance::Guess),
        ..guess(knob)
    };
    let mut settings = vec![shape(Knob::Block, block_from), shape(Knob::Grid, grid_from)];
    let mut arguments = Vec::from_iter(program.arguments.iter().enumerate());
    arguments.sort_by_key(|(_, argument)| (argument.parameter, argument.offset));
    for (index, argument) in arguments {
        let setting = guess(Knob::Argument(index));
        settings.push(match given(argument) {
            Some((assignment, from)) => {
                Setting { value: assignment.value.clone(), provenance: from.clone(), ..setting }
            }
            None if argument.is_pointer || argument.is_shared_offset || !argument.matters => {
                continue;
            }
            None => setting,
        });
    }
    Ok(Plan { launch, settings, draft })
}
