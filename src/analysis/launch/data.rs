//! Which buffer each `--data` is for, and its contents.

use crate::base::formula::{Formula, scrambled};
use crate::base::names;
use crate::frontend::npy::Npy;
use crate::lir::Program;
use crate::model::{Class, Data, Element, Layer, Provenance, Setting, Source, Space};
use crate::sim::{Contents, Supplied, Target, Values};

/// A formula is tried at so many indices from each end, for a division by 0.
const TRIED_INDICES: u64 = 1024;

/// The variable in global or constant memory that a kernel knows by `name`.
pub fn variable_named(program: &Program, name: &str) -> Option<Target> {
    let constants = program.variables.iter().filter(|own| own.space == Space::Const);
    let mut symbols = program.globals.iter().chain(constants.map(|own| &own.symbol));
    symbols.find(|&own| own == name || names::variable(own) == name).cloned().map(Target::Symbol)
}

/// `None` if this kernel has no such buffer, or makes no use of it.
fn target(data: &Data, program: &Program, parameters: &[String]) -> Result<Option<Target>, String> {
    let Some(parameter) = data.target.parameter(parameters) else {
        return Ok(variable_named(program, &data.target.name));
    };
    let arguments = || program.arguments.iter().enumerate();
    let pointers = arguments().filter(|(_, own)| own.parameter == parameter && own.is_pointer);
    let places = Vec::from_iter(
        pointers.map(|(_, own)| format!("`{}`", super::argument_name(own, parameters))),
    );
    let name = data.target.place();
    match arguments().find(|(_, own)| data.target.names(own, parameters)) {
        Some((index, own)) if own.is_pointer => Ok(Some(Target::Argument(index))),
        _ if !places.is_empty() => {
            Err(format!("`{name}` is no pointer; its struct has {}", places.join(", ")))
        }
        Some((_, own)) if own.matters || own.is_typed || own.ty.bits < 64 => {
            Err(format!("`{name}` is no pointer; a number is set with --arg"))
        }
        _ => Ok(None),
    }
}

/// What a parameter that is declared so points to, where that is a plain number wider than a byte.
pub fn pointee(declaration: &str) -> Option<Element> {
    let (base, rest) = declaration.split_once('*')?;
    let is_plain = !rest.contains('*') && (!base.contains('<') || base.contains("vector_type<"));
    let words = Vec::from_iter(base.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let has = |names: &str| {
        let is_named = |word: &&str| {
            // As in `float4` and `__half2`.
            let scalar = word.strip_suffix(['2', '3', '4']).unwrap_or(word);
            names.split(' ').any(|name| name == *word || name == scalar)
        };
        words.iter().any(is_named)
    };
    let types = [
        ("char bool void", None),
        ("double", Some("f64")),
        ("float", Some("f32")),
        ("half __half _Float16", Some("f16")),
        ("__nv_bfloat16 __hip_bfloat16", Some("bf16")),
        ("long ulong longlong size_t int64_t uint64_t", Some("i64")),
        ("short ushort int16_t uint16_t", Some("i16")),
        ("int uint unsigned int32_t uint32_t", Some("i32")),
    ];
    types.into_iter().find(|(names, _)| is_plain && has(names))?.1?.parse().ok()
}

/// NumPy has no `bf16`, so its bits come as integers.
fn fits(given: Element, declared: Element) -> bool {
    let is_alike = given.is_integer() && (declared.is_integer() || declared.class == Class::Brain);
    given.bytes == declared.bytes && (given.class == declared.class || is_alike)
}

fn load(data: &Data, target: Target, declared: Option<Element>) -> Result<Supplied, String> {
    let (element, length, values) = match &data.source {
        Source::File(path) => {
            let file = Npy::open(path)?;
            (file.element, Some(file.length), Some(Values::File(file)))
        }
        Source::Made { element, length, formula } => {
            let seed =
                data.target.place().bytes().fold(0, |seed, byte| scrambled(seed, byte.into()));
            let formula = formula.as_deref().map(str::parse::<Formula>).transpose()?;
            let end = length.unwrap_or(TRIED_INDICES);
            let mut tried =
                (0..end.min(TRIED_INDICES)).chain(end.saturating_sub(TRIED_INDICES)..end);
            if let Some(index) =
                tried.find(|&at| formula.as_ref().is_some_and(|own| own.at(at, seed).is_none()))
            {
                return Err(format!(
                    "the formula has no value at i = {index}: it divides by 0, shifts too far, \
                     or has an empty `rand`"
                ));
            }
            let element = declared.filter(|_| data.is_trial).unwrap_or(*element);
            (element, *length, formula.map(|formula| Values::Formula { formula, seed }))
        }
    };
    // A size in bytes says nothing of the elements.
    let is_in_bytes = values.is_none() && element.bytes == 1;
    match declared.filter(|&own| !is_in_bytes && !fits(element, own)) {
        Some(own) => Err(format!(
            "its elements are {element}, but `{}` points to {own}",
            data.target.place()
        )),
        None => Ok(Supplied { target, element, length, values, is_trial: data.is_trial }),
    }
}

/// The earliest layer wins. `declarations` gives those of the parameters, where they are known.
pub fn supply(
    program: &Program,
    parameters: &[String],
    declarations: &[String],
    layers: &[Layer],
) -> Result<(Contents, Vec<Setting>), (Provenance, String)> {
    let (mut supplied, mut settings) = (Vec::<Supplied>::new(), Vec::new());
    for (from, data) in
        layers.iter().flat_map(|(from, flags)| flags.data.iter().rev().map(move |own| (from, own)))
    {
        let fail = |why: String| (from.clone(), format!("{data}: {why}"));
        let target = target(data, program, parameters).map_err(fail)?;
        let Some(target) = target.filter(|own| supplied.iter().all(|other| other.target != *own))
        else {
            continue;
        };
        let parameter = data.target.parameter(parameters).filter(|_| data.target.offset.is_none());
        let declared = parameter.and_then(|position| pointee(declarations.get(position)?));
        supplied.push(load(data, target, declared).map_err(fail)?);
        settings.push(Setting {
            name: data.target.place(),
            member: None,
            is_argument: false,
            is_data: true,
            position: String::new(),
            value: data.target.value.clone(),
            provenance: if data.is_trial { Provenance::Guess } else { from.clone() },
        });
    }
    settings.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((Contents(supplied.into()), settings))
}
