//! Deciding how a kernel is launched: from flags, comments and the code, and failing those a guess.

mod arguments;
mod boxes;
mod data;
mod guess;

pub use data::{pointee, variable_named};
pub use guess::Guesser;

use crate::lir::{Argument, Kind, Program, Ty, address, pointers};
use crate::model::{Assignment, GpuFlags, Kernel, LaunchFlags, Layer, Provenance, Setting, Shape};
use crate::sim::Launch;
use crate::target::{Arch, Gpu, Isa};
use guess::{Draft, Knob};

/// A kernel's launch, and where each of its values came from.
pub struct Plan {
    pub launch: Launch,
    pub settings: Vec<Setting>,
    /// The values that are no guess.
    pub draft: Draft,
    /// The choices of a GPU, the first that fits the chip winning.
    pub gpus: Vec<GpuFlags>,
}

impl Plan {
    pub fn gpu(&self, arch: Arch) -> Gpu {
        self.gpus.iter().find_map(|own| own.on(arch)).unwrap_or(Gpu::usual(arch))
    }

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
        member: None,
        is_argument: matches!(knob, Knob::Argument(_)),
        is_data: false,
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

/// What people call an argument: as `--arg` does, or by the name of its member.
pub fn shown_name(argument: &Argument, kernel: &Kernel) -> String {
    let member = kernel.member_at(argument.parameter, argument.offset);
    member.unwrap_or_else(|| argument_name(argument, &kernel.parameters))
}

/// The launch that `layers` ask for, the earliest winning, with every value that matters.
pub fn resolve(
    program: &Program,
    parameters: &[String],
    declarations: &[String],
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
        let names_it =
            |own: &&Assignment| own.names(argument, parameters) && own.tensor_box().is_none();
        layers.iter().find_map(|(provenance, flags)| {
            Some((flags.arguments.iter().rfind(names_it)?, provenance))
        })
    };
    let bits = |(index, argument): (usize, &Argument)| {
        given(argument)
            .map(|(assignment, from)| {
                // The user of a binary copies the host's values, and cannot see which are pointers.
                if program.isa == Isa::Sass
                    && argument.is_pointer
                    && assignment.whole_number() == Some(0)
                    && pointers::is_tested_for_null(program, index)
                {
                    return Ok(address::of_argument(index).wrapping_neg());
                }
                assignment.bits(index, argument).map_err(|why| (from.clone(), why))
            })
            .or(argument.is_shared_offset.then_some(Ok(0)))
            .transpose()
    };
    let arguments = program.arguments.iter().enumerate().map(bits).collect::<Result<_, _>>()?;
    let (shared, shared_from) =
        layers.iter().find_map(|(from, flags)| Some((flags.shared?, from.clone()))).unzip();
    let (contents, of_data) = data::supply(program, parameters, declarations, layers)?;
    let draft = Draft {
        block,
        grid,
        shared,
        arguments,
        contents,
        most_threads,
        parameters: parameters.to_vec(),
    };
    let mut launch = Guesser::new(program, &draft).complete();
    let all = layers
        .iter()
        .flat_map(|(from, flags)| flags.arguments.iter().rev().map(move |own| (own, from)));
    let (maps, maps_from): (Vec<&Assignment>, Vec<&Provenance>) = all
        .filter(|(own, _)| own.tensor_box().is_some() && own.parameter(parameters).is_some())
        .unzip();
    let (boxes, tensor_bytes) = boxes::find(program, &launch, parameters, &maps);
    (launch.boxes, launch.tensor_bytes) = (boxes.into(), tensor_bytes);

    let guess = |knob: Knob| guessed(knob, &launch, program, parameters);
    let shape = |knob: Knob, from: Option<Provenance>| Setting {
        provenance: from.unwrap_or(Provenance::Guess),
        ..guess(knob)
    };
    let mut settings = vec![shape(Knob::Block, block_from), shape(Knob::Grid, grid_from)];
    settings.extend(shared.zip(shared_from).map(|(bytes, provenance)| Setting {
        name: "shared".to_owned(),
        member: None,
        is_argument: false,
        is_data: false,
        position: String::new(),
        value: bytes.to_string(),
        provenance,
    }));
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
    for (map, from) in maps.into_iter().zip(maps_from) {
        let parameter = map.parameter(parameters).unwrap_or_default();
        let argument = Argument::new(parameter, map.offset, Ty::U64);
        let (name, position) =
            (argument_name(&argument, parameters), argument_name(&argument, &[]));
        let is_number =
            |own: &Argument| map.names(own, parameters) && own.matters && !own.is_pointer;
        if program.arguments.iter().any(is_number) {
            return Err((from.clone(), format!("{map}: `{name}` is a number, and no tensor map")));
        } else if settings.iter().all(|own| own.position != position) {
            let (value, provenance) = (map.value.clone(), from.clone());
            settings.push(Setting {
                name,
                member: None,
                is_argument: true,
                is_data: false,
                position,
                value,
                provenance,
            });
        }
    }
    settings.extend(of_data);
    let gpus = layers.iter().filter_map(|(_, flags)| flags.gpu.clone()).collect();
    Ok(Plan { launch, settings, draft, gpus })
}
