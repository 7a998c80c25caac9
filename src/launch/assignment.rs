//! One `--arg`: which argument it names, and the bits that it gives it.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::isa::{Argument, Field, FieldKind, Kind, Program, address};

/// `n=4096`, `2=0.5`, `bias=null`, or `params+8=16` for the field at byte 8 of a struct passed by value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub name: String,
    pub offset: Option<u32>,
    pub value: String,
}

fn whole_number(text: &str) -> Option<i128> {
    match text {
        "true" => Some(1),
        "false" => Some(0),
        _ => text
            .strip_prefix("0x")
            .map_or(text.parse(), |digits| i128::from_str_radix(digits, 16))
            .ok(),
    }
}

impl Assignment {
    /// The position of the parameter that this names.
    pub fn parameter(&self, parameters: &[String]) -> Option<usize> {
        let by_position = self.name.parse().ok().filter(|&position| position < parameters.len());
        by_position.or_else(|| parameters.iter().position(|name| *name == self.name))
    }

    pub fn names(&self, argument: &Argument, parameters: &[String]) -> bool {
        self.parameter(parameters) == Some(argument.parameter)
            && self.offset.unwrap_or(0) == argument.span().start
    }

    /// What the launch holds for the `index`th of a program's arguments.
    pub fn bits(&self, index: usize, argument: &Argument) -> Result<u64, String> {
        let ty = argument.ty;
        let fits = -(1i128 << (ty.bits - 1))..1 << ty.bits;
        let is_unused = !(argument.matters || argument.is_pointer);
        match (whole_number(&self.value), self.value.parse::<f64>()) {
            (Some(number), _) if ty.kind == Kind::Float => Ok(ty.float_bits(number as f64)),
            (Some(number), _) if fits.contains(&number) => Ok(ty.truncate(number as u64)),
            (Some(_), _) => Err(format!("{self} does not fit in the argument's {} bits", ty.bits)),
            (None, Ok(number))
                if ty.kind == Kind::Float || argument.is_read_as_float || is_unused =>
            {
                Ok(ty.truncate(ty.float_bits(number)))
            }
            (None, Ok(_)) => Err(format!("{self}: the argument takes a whole number")),
            _ if argument.is_pointer => Ok(address::of_argument(index).wrapping_neg()),
            // Assembly doesn't tell an integer from a pointer that is never followed.
            _ if ty.bits == 64 && ty.kind != Kind::Float && !argument.is_typed => Ok(0),
            _ => Err(format!("{self}: only a pointer can be null")),
        }
    }

    /// Why this names no field of the `parameter`th of a program's parameters, if it doesn't.
    pub fn misfit(&self, program: &Program, parameter: usize) -> Option<String> {
        const MOST_LISTED: usize = 24;
        let (offset, size) = (self.offset?, *program.parameter_sizes.get(parameter)?);
        let fields = program.fields.iter().filter(|field| field.parameter == parameter);
        let (padding, fields): (Vec<&Field>, _) =
            fields.partition(|own| own.kind == FieldKind::Padding);
        let arguments = program.arguments.iter().filter(|own| own.parameter == parameter);
        let spans = Vec::from_iter(
            fields.iter().map(|own| own.span()).chain(arguments.map(Argument::span)),
        );
        let starts = BTreeSet::from_iter(spans.iter().map(|span| span.start));
        let is_covered = spans
            .into_iter()
            .chain(padding.iter().map(|own| own.span()))
            .any(|span| span.contains(&offset));
        if offset == 0 || starts.contains(&offset) || (offset < size && !is_covered) {
            return None;
        }
        let name = &self.name;
        let mut listed = Vec::from_iter(starts.iter().take(MOST_LISTED).map(u32::to_string));
        listed.extend((starts.len() > MOST_LISTED).then(|| "...".to_owned()));
        let others = match &listed[..] {
            [] => String::new(),
            [_] if program.arguments.iter().any(|own| {
                own.parameter == parameter && own.is_pointer && own.offset.is_none()
            }) =>
            {
                format!(". A pointer's own offset is set as in `{name}=16`")
            }
            [only] => format!(", and its one known field is at byte {only}"),
            _ => format!(", and its known fields are at bytes {}", listed.join(", ")),
        };
        Some(format!(
            "{self}: no field of `{name}` starts at byte {offset}. It has {size} bytes{others}"
        ))
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = self.offset.map_or(String::new(), |offset| format!("+{offset}"));
        write!(f, "--arg {}{offset}={}", self.name, self.value)
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (target, value) = text
            .split_once('=')
            .filter(|(name, _)| !name.is_empty())
            .ok_or("expected NAME=VALUE")?;
        let is_null = ["null", "nullptr", "NULL"].contains(&value);
        if !is_null && whole_number(value).is_none() && value.parse::<f64>().is_err() {
            return Err(format!("`{value}` is not a number"));
        }
        let (name, offset) =
            target.split_once('+').map_or((target, None), |(name, offset)| (name, Some(offset)));
        let offset =
            offset.map(str::parse).transpose().map_err(|_| "expected a byte offset after `+`")?;
        Ok(Assignment { name: name.to_owned(), offset, value: value.to_owned() })
    }
}
