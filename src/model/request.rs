//! What the user asked to have inspected, and the ways in which a build may depart from that.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{LaunchFlags, Pipeline};
use crate::target::{Arch, Isa};

#[derive(Clone)]
pub struct Request {
    pub file: PathBuf,
    pub options: Options,
}

/// Each has the meaning of the flag of the same name.
#[derive(Clone, Default)]
pub struct Options {
    pub arch: Option<Arch>,
    pub kernel: Option<String>,
    pub launch: LaunchFlags,
    /// The ids of the rules to silence.
    pub allow: Vec<String>,
    pub all_warps: bool,
    /// Without one, SASS where it can be had.
    pub costs: Option<Isa>,
    pub stock: bool,
    pub passes: Option<String>,
    pub compiler: Option<PathBuf>,
    pub llvm: Option<PathBuf>,
    pub versus: Option<Versus>,
    /// `--run`.
    pub may_run: bool,
    pub python: Option<PathBuf>,
    /// One of a language's names.
    pub lang: Option<String>,
    pub instantiate: Vec<String>,
    pub headers: Option<Headers>,
    pub includes: Vec<PathBuf>,
    pub defines: Vec<String>,
    /// For the front end.
    pub flags: Vec<String>,
}

/// What a second build has in place of the request's own, to be compared with it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Versus {
    pub llvm: Option<PathBuf>,
    pub passes: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Headers {
    Builtin,
    Toolkit,
}

/// One way to build a request. What it leaves out stays as it was asked for.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub pipeline: Pipeline,
    pub arch: Option<Arch>,
    /// The request's own flags were written for its own compiler, so this one gets only
    /// those that both take.
    pub compiler: Option<PathBuf>,
    /// More for the front end.
    pub flags: Vec<String>,
    /// The symbol of the kernel to disassemble, in a binary that has too many for all.
    pub kernel: Option<String>,
    pub versus: Versus,
}

impl Variant {
    pub fn of(pipeline: Pipeline) -> Variant {
        Variant { pipeline, ..Variant::default() }
    }

    /// The same under the other pipeline.
    pub fn twin(&self) -> Variant {
        Variant { pipeline: self.pipeline.other(), ..self.clone() }
    }
}

impl Request {
    pub fn varied(&self, variant: &Variant) -> Request {
        let mut options = self.options.clone();
        options.stock = variant.pipeline == Pipeline::Stock;
        options.arch = variant.arch.or(options.arch);
        options.launch.gpu.take_if(|gpu| variant.arch.is_some_and(|arch| gpu.on(arch).is_none()));
        options.kernel = variant.kernel.clone().or(options.kernel);
        if variant.compiler.is_some() {
            options.compiler.clone_from(&variant.compiler);
            options.flags = common_flags(&options.flags);
        }
        options.flags.extend_from_slice(&variant.flags);
        Request { file: self.file.clone(), options }
    }
}

/// Those that clang and nvcc take alike, each with its value.
fn common_flags(flags: &[String]) -> Vec<String> {
    const WITH_VALUE: [&str; 7] =
        ["-I", "-D", "-U", "-isystem", "-include", "-maxrregcount", "--maxrregcount"];
    const STARTS: [&str; 6] = ["-I", "-D", "-U", "-std=c++", "-maxrregcount=", "--maxrregcount="];
    let (mut rest, mut kept) = (flags.iter(), Vec::new());
    while let Some(flag) = rest.next() {
        if WITH_VALUE.contains(&flag.as_str()) {
            kept.extend([flag].into_iter().chain(rest.next()).cloned());
        } else if flag.starts_with("-X") && !flag.contains('=') {
            rest.next();
        } else if STARTS.iter().any(|start| flag.starts_with(start)) {
            kept.push(flag.clone());
        }
    }
    kept
}

impl Options {
    pub fn pipeline(&self) -> Pipeline {
        if self.stock { Pipeline::Stock } else { Pipeline::Vectorized }
    }
}

impl Headers {
    pub fn name(self) -> &'static str {
        if self == Headers::Builtin { "builtin" } else { "toolkit" }
    }
}
