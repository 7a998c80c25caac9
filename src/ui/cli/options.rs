//! The flags that say what to inspect, which every command with a file takes.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};

use crate::frontend::LANGUAGES;
use crate::model::{Headers, Options, Versus};
use crate::pipeline::flags::{LaunchArguments, rule_ids};
use crate::target::{Arch, Isa};

#[derive(Args)]
pub struct Flags {
    #[arg(
        long,
        help = "The chip, such as sm_90 or gfx90a \
        [default: what the file says, else sm_80, or gfx942 for AMD's code]"
    )]
    arch: Option<Arch>,
    /// A kernel's symbol or name, or else part of one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    launch: LaunchArguments,
    /// Silence a finding
    #[arg(long, value_name = "ID", value_parser = rule_ids())]
    allow: Vec<String>,
    /// Run every warp to its end, not a sample
    #[arg(long)]
    all_warps: bool,
    /// The code to count on NVIDIA's chips [default: sass, where ptxas and nvdisasm are found]
    #[arg(long, value_name = "CODE", value_parser = counted_code())]
    costs: Option<Isa>,
    /// Leave out ptxwatch's copy vectorizer, and show what LLVM alone emits
    #[arg(long)]
    stock: bool,
    /// LLVM passes to run first [default: default<O3> for source and SPIR-V, none for IR]
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// The front end for source files: clang, nvcc, icpx, or the path of one
    #[arg(long, value_name = "NAME", value_hint = ValueHint::CommandName)]
    compiler: Option<PathBuf>,
    /// The libLLVM to lower with [default: the Rust toolchain's]
    #[arg(long, value_name = "PATH")]
    llvm: Option<PathBuf>,
    /// Let a Python script run, with all your rights, to capture its launches
    #[arg(long)]
    run: bool,
    /// The Python that runs a script, and that has PyTorch's headers [default: python3]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::CommandName)]
    python: Option<PathBuf>,
    /// The file's language [default: by its extension]
    #[arg(long, value_parser = languages())]
    lang: Option<String>,
    /// A template kernel that the file never launches, such as 'k<float, 4>'
    #[arg(long, value_name = "KERNEL")]
    instantiate: Vec<String>,
    /// The CUDA or HIP headers for clang [default: builtin, or toolkit if the file needs them]
    #[arg(long, value_parser = header_sets())]
    headers: Option<Headers>,
    /// A folder to search for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Further flags for the front end and ptxas, or a script's own arguments
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

/// Only the screen and `passes` take these.
#[derive(Args)]
pub struct Rival {
    /// Compare with what this libLLVM makes, and name the pass at which the accesses part
    #[arg(long, value_name = "PATH")]
    versus_llvm: Option<PathBuf>,
    /// The same for other passes, or for `none`
    #[arg(long, value_name = "PIPELINE")]
    versus_passes: Option<String>,
}

impl Rival {
    pub fn beside(self, flags: Flags) -> Options {
        let versus = Versus { llvm: self.versus_llvm, passes: self.versus_passes };
        Options { versus: (versus != Versus::default()).then_some(versus), ..flags.into() }
    }
}

fn languages() -> PossibleValuesParser {
    let values = LANGUAGES.iter().map(|language| {
        PossibleValue::new(language.extensions[0]).aliases(language.names().skip(1))
    });
    PossibleValuesParser::new(values)
}

fn header_sets() -> impl TypedValueParser<Value = Headers> {
    let [builtin, toolkit] = [Headers::Builtin, Headers::Toolkit];
    PossibleValuesParser::new([builtin.name(), toolkit.name()])
        .map(move |name| if name == builtin.name() { builtin } else { toolkit })
}

fn counted_code() -> impl TypedValueParser<Value = Isa> {
    PossibleValuesParser::new(["ptx", "sass"])
        .map(|name| if name == "ptx" { Isa::Ptx } else { Isa::Sass })
}

impl From<Flags> for Options {
    fn from(flags: Flags) -> Options {
        Options {
            arch: flags.arch,
            kernel: flags.kernel,
            launch: flags.launch.into(),
            allow: flags.allow,
            all_warps: flags.all_warps,
            costs: flags.costs,
            stock: flags.stock,
            passes: flags.passes,
            compiler: flags.compiler,
            llvm: flags.llvm,
            versus: None,
            may_run: flags.run,
            python: flags.python,
            lang: flags.lang,
            instantiate: flags.instantiate,
            headers: flags.headers,
            includes: flags.includes,
            defines: flags.defines,
            flags: flags.flags,
        }
    }
}
