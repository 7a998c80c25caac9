//! `--block`, `--grid` and `--arg`, wherever they are written.

use std::fmt;
use std::str::FromStr;

use clap::{Args, FromArgMatches};
use serde::{Deserialize, Serialize};

use super::Assignment;

#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchFlags {
    /// The threads of a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Shape::block)]
    pub block: Option<Shape>,
    /// The blocks of the grid
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Shape::grid)]
    pub grid: Option<Shape>,
    /// An argument, by name or by position from 0; for a pointer, a byte offset or null
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pub arguments: Vec<Assignment>,
}

/// Reads flags from a line of text, with a shell's quoting.
pub fn parse_line<Flags: Args + FromArgMatches>(line: &str) -> Result<Flags, String> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    let command = clap::Command::new("flags")
        .no_binary_name(true)
        .disable_help_flag(true)
        .args_override_self(true);
    let matches = Flags::augment_args(command).try_get_matches_from(words);
    matches.and_then(|matches| Flags::from_arg_matches(&matches)).map_err(|error| {
        let message = error.to_string();
        message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

impl FromStr for LaunchFlags {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        parse_line(line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape(pub [u32; 3]);

impl Shape {
    fn within(text: &str, limits: [u32; 3]) -> Result<Shape, String> {
        let mut sizes = [1; 3];
        for (axis, size) in text.split(',').enumerate() {
            let (name, limit) = ["x", "y", "z"]
                .get(axis)
                .zip(limits.get(axis))
                .ok_or("there are only x, y and z")?;
            let size = size.trim().parse().ok().filter(|size| (1..=*limit).contains(size));
            sizes[axis] = size.ok_or(format!("{name} must be a whole number from 1 to {limit}"))?;
        }
        Ok(Shape(sizes))
    }

    pub fn block(text: &str) -> Result<Shape, String> {
        let shape = Shape::within(text, [1024, 1024, 64])?;
        match shape.0.iter().product() {
            threads @ 1025u32.. => {
                Err(format!("a block has at most 1024 threads, and this has {threads}"))
            }
            _ => Ok(shape),
        }
    }

    pub fn grid(text: &str) -> Result<Shape, String> {
        let shape = Shape::within(text, [i32::MAX as u32, 65535, 65535])?;
        let blocks: u64 = shape.0.into_iter().map(u64::from).product();
        if blocks >> 48 == 0 {
            Ok(shape)
        } else {
            Err("ptxwatch counts at most 2^48 blocks".to_owned())
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x},{y}"),
            [x, y, z] => write!(f, "{x},{y},{z}"),
        }
    }
}
