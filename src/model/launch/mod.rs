//! What flags, comments and host code say of a launch, and where each value came from.

mod assignment;
mod data;
mod flags;
mod gpu;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use assignment::Assignment;
pub use data::{Class, Data, Element, MOST_BUFFER_BYTES, Source, TensorBox};
pub use flags::{LaunchFlags, Shape};
pub use gpu::GpuFlags;

use super::Kernel;
use crate::base::diagnostic::Span;

/// Where a value of the launch comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Provenance {
    Keys,
    CommandLine,
    Comment(Span),
    /// `.reqntid`.
    Required,
    /// With the number of the kernel's launches that the profile holds.
    Profile(usize),
    /// With the number of different launches that the host code has.
    Host(Span, usize),
    /// The same of a script that was run.
    Script(Span, usize),
    Guess,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Provenance::Keys => f.write_str("typed here"),
            Provenance::CommandLine => f.write_str("from the command line"),
            Provenance::Comment(span) => write!(f, "from the comment at {}", span.short()),
            Provenance::Required => f.write_str("required by the kernel"),
            Provenance::Profile(1) => f.write_str("from the profile"),
            Provenance::Profile(count) => write!(f, "from the profile, one of {count} launches"),
            Provenance::Host(span, 1) | Provenance::Script(span, 1) => {
                write!(f, "from {}", span.short())
            }
            Provenance::Host(span, count) | Provenance::Script(span, count) => {
                write!(f, "from {}, one of {count} launches", span.short())
            }
            Provenance::Guess => f.write_str("a guess"),
        }
    }
}

/// One value of the launch, as the user would type it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    /// `block`, `grid`, `shared`, or the name of an argument or a buffer.
    pub name: String,
    pub is_argument: bool,
    /// Whether it is what a buffer holds.
    pub is_data: bool,
    /// An argument's name by position, as `2` or `2+8`.
    pub position: String,
    /// What is shown for `name`, if that is of a struct's member whose own is known.
    pub member: Option<String>,
    pub value: String,
    pub provenance: Provenance,
}

/// What is constant in one `<<<>>>`. Its arguments go by position.
#[derive(Clone, PartialEq)]
pub struct HostLaunch {
    pub display_name: String,
    pub span: Span,
    /// If the kernel has another number of parameters, the host split a struct, and positions are
    /// off.
    pub argument_count: usize,
    pub flags: LaunchFlags,
}

pub type Layer = (Provenance, LaunchFlags);

impl Setting {
    /// Whether it is `block`, `grid` or `shared`, and no argument or buffer of that name.
    pub fn is_flag(&self, name: &str) -> bool {
        !self.is_argument && !self.is_data && self.name == name
    }

    pub fn name_member(&mut self, kernel: &Kernel) {
        let place = self.position.split_once('+').unwrap_or((&self.position, "0"));
        let place = place.0.parse().ok().zip(place.1.parse().ok());
        self.member =
            place.and_then(|(parameter, offset)| kernel.member_at(parameter, Some(offset)));
    }

    /// The sizes of a script's buffers would crowd out the rest of its launch.
    pub fn is_of_note(&self) -> bool {
        !(self.is_data && matches!(self.provenance, Provenance::Script(..)))
    }

    pub fn label(&self) -> &str {
        self.member.as_ref().unwrap_or(&self.name)
    }

    pub fn as_flag(&self) -> String {
        let Setting { name, value, .. } = self;
        let word = format!("{name}={value}");
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "=+-._/".contains(c));
        let word = if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) };
        match (self.is_argument, self.is_data) {
            (true, _) => format!("--arg {word}"),
            (_, true) => format!("--data {word}"),
            _ => format!("--{name} {value}"),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_position = self.label().starts_with(|c: char| c.is_ascii_digit());
        let prefix = if is_position { "arg " } else { "" };
        let between = if self.is_argument || self.is_data { "=" } else { " " };
        write!(f, "{prefix}{}{between}{}", self.label(), self.value)?;
        match &self.provenance {
            Provenance::Guess => f.write_str(" (guess)"),
            Provenance::Host(..) | Provenance::Profile(2..) => write!(f, " ({})", self.provenance),
            // All its values are of one call.
            Provenance::Script(..) if self.is_flag("grid") => write!(f, " ({})", self.provenance),
            _ => Ok(()),
        }
    }
}
