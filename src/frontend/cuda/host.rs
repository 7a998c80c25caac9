//! Launches that the host code makes with constants.
//!
//! After `-O2`, a launch is a call of `__cudaPushCallConfiguration` with the grid and the block,
//! and on its success a call of the kernel's stub. Both are read from the IR's text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::precompiled::Precompiled;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Span;
use crate::base::names;
use crate::base::source_line::UserLines;
use crate::model::{Assignment, HostLaunch, LaunchFlags, Shape};
use crate::toolchain::{Invocation, process};

const STUB: &str = "__device_stub__";

/// The command that compiles the host's side, to be run apart from the path from save to screen.
pub struct HostPass {
    pub(super) clang: Invocation,
    pub(super) precompiled: Option<Precompiled>,
    pub(super) input: PathBuf,
    pub(super) file: PathBuf,
}

impl HostPass {
    /// Host code that doesn't compile shows no launches, and the launch stays a labelled guess.
    pub fn launches(&self, cancel: &Cancel) -> Vec<HostLaunch> {
        let run = |mut clang: Invocation| {
            process::run(
                clang.args(["-emit-llvm", "-S", "-o", "-"]).input(&self.input),
                &self.file,
                cancel,
            )
        };
        let printed = match &self.precompiled {
            Some(headers) => {
                headers.ensure(cancel);
                headers.compile(self.clang.clone(), cancel, run).0
            }
            None => run(self.clang.clone()),
        };
        printed.map_or(Vec::new(), |printed| read(&printed.output, &self.file))
    }
}

/// The arguments of the call on this line, each as its words: `["i32", "noundef", "4"]`.
fn arguments(call: &str) -> Vec<Vec<&str>> {
    let list = call
        .split_once('@')
        .and_then(|(_, callee)| callee.split_once('('))
        .map_or("", |(_, list)| list);
    let mut depth = 0;
    let mut depth_after = |c: char| {
        depth += i32::from("([<{".contains(c)) - i32::from(")]>}".contains(c));
        depth
    };
    let list = &list[..list.find(|c| depth_after(c) < 0).unwrap_or(0)];
    list.split(|c| depth_after(c) < 0 && c == ',')
        .map(|text| text.split_whitespace().collect())
        .collect()
}

/// A `dim3` is passed as x and y in one number, then z.
fn shape(xy: Option<&Vec<&str>>, z: Option<&Vec<&str>>) -> Option<String> {
    let (xy, z): (u64, u32) = (xy?.last()?.parse().ok()?, z?.last()?.parse().ok()?);
    Some(format!("{},{},{z}", xy as u32, xy >> 32))
}

fn constant(argument: &[&str]) -> Option<String> {
    let (ty, value) = (*argument.first()?, *argument.last()?);
    if (ty, value) == ("ptr", "null") {
        return Some(value.to_owned());
    }
    if !matches!(ty, "float" | "double") {
        return (ty.starts_with('i')
            && (value.parse::<i64>().is_ok() || value.parse::<bool>().is_ok()))
        .then(|| value.to_owned());
    }
    let bits = value.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let number = bits.map(f64::from_bits).or(value.parse().ok())?;
    Some(if ty == "float" { format!("{:?}", number as f32) } else { format!("{number:?}") })
}

fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    let (_, value) = node.split_once(&format!("{name}: "))?;
    value
        .strip_prefix('"')
        .map_or(value.split([',', ')']).next(), |quoted| quoted.split('"').next())
}

/// IR writes a byte as `\HH`, as a URL does with `%`.
fn unescaped(name: &str) -> PathBuf {
    let encoded = name.replace('%', "%25").replace("\\\\", "%5C").replace('\\', "%");
    percent_decode_str(&encoded).decode_utf8_lossy().into_owned().into()
}

fn span(call: &str, nodes: &HashMap<&str, &str>) -> Option<Span> {
    let location = nodes.get(call.split_once("!dbg ")?.1.split(',').next()?)?;
    let file = nodes.get(field(nodes.get(field(location, "scope")?)?, "file")?)?;
    let path = unescaped(field(file, "directory")?).join(unescaped(field(file, "filename")?));
    Some(Span::new(path, field(location, "line")?.parse().ok()?, 0))
}

/// The call of a stub that follows the configuration at the start of `rest`.
fn stub_call<'t>(function: &[&'t str], rest: &[&'t str]) -> Option<&'t str> {
    let mut block = rest;
    // Working out the arguments may take blocks of its own, if it can throw.
    for _ in 0..64 {
        let lines = &block[..block.iter().position(|line| line.is_empty()).unwrap_or(block.len())];
        if let Some(call) = lines.iter().find(|line| line.contains(STUB)) {
            return Some(call);
        }
        let successors = lines
            .last()?
            .split("label %")
            .skip(1)
            .filter_map(|label| label.split([',', ' ']).next());
        let start_of = |label: &str| {
            function
                .iter()
                .position(|line| line.strip_prefix(label).is_some_and(|rest| rest.starts_with(':')))
        };
        block = &function[successors
            .filter_map(start_of)
            .filter(|&start| function.len() - start < block.len())
            .min()?..];
        if block
            .iter()
            .take_while(|line| !line.is_empty() && !line.contains(STUB))
            .any(|line| line.contains("PushCallConfiguration("))
        {
            return None;
        }
    }
    None
}

fn read(ir: &str, file: &Path) -> Vec<HostLaunch> {
    let lines: Vec<&str> = ir.lines().collect();
    let nodes: HashMap<&str, &str> = lines
        .iter()
        .filter(|line| line.starts_with('!'))
        .filter_map(|line| line.split_once(" = "))
        .collect();
    let mut user_lines = UserLines::new(file);
    let mut launch_at = |function: &[&str], index: usize| {
        let (push, call) = (arguments(function[index]), stub_call(function, &function[index..])?);
        let stub = call.split_once('@')?.1.split('(').next()?;
        let values = arguments(call);
        let assign = |(position, value): (usize, &Vec<&str>)| {
            Some(Assignment { name: position.to_string(), offset: None, value: constant(value)? })
        };
        // The location is on the last line of an `invoke`.
        let located = function[index..].iter().take(2).find_map(|line| span(line, &nodes));
        Some(HostLaunch {
            display_name: names::display(stub).replace(STUB, ""),
            span: user_lines.choose(located)?,
            argument_count: values.len(),
            flags: LaunchFlags {
                data: Vec::new(),
                gpu: None,
                shared: push
                    .get(4)
                    .and_then(|own| constant(own)?.parse().ok())
                    .filter(|&bytes| bytes > 0),
                grid: shape(push.first(), push.get(1)).and_then(|grid| Shape::grid(&grid).ok()),
                block: shape(push.get(2), push.get(3)).and_then(|block| Shape::block(&block).ok()),
                arguments: values.iter().enumerate().filter_map(assign).collect(),
            },
        })
    };
    let mut launches = Vec::new();
    for function in lines.split(|line| *line == "}") {
        let is_push = |&index: &usize| {
            function[index].starts_with(' ') && function[index].contains("PushCallConfiguration(")
        };
        launches.extend(
            (0..function.len()).filter(is_push).filter_map(|index| launch_at(function, index)),
        );
    }
    launches
}
