//! What the user asked to have inspected.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::{Args, ValueEnum, ValueHint};
use regex::Regex;

use crate::base::diagnostic::Failure;
use crate::model::{LaunchFlags, Pipeline, Rule};
use crate::target::Arch;

#[derive(Clone)]
pub struct Request {
    pub file: PathBuf,
    pub options: Options,
}

#[derive(Args, Clone)]
pub struct Options {
    /// The chip, such as sm_90 or gfx90a [default: what the file says, else sm_80, or gfx942 for AMD's code]
    #[arg(long)]
    pub arch: Option<Arch>,
    /// A kernel's symbol or name, or else part of one
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    #[command(flatten)]
    pub launch: LaunchFlags,
    /// Silence a finding
    #[arg(long, value_name = "ID", value_enum)]
    pub allow: Vec<Rule>,
    /// Run every warp to its end, not a sample
    #[arg(long)]
    pub all_warps: bool,
    /// Leave out ptxwatch's copy vectorizer, and show what LLVM alone emits
    #[arg(long)]
    pub stock: bool,
    /// LLVM passes to run first [default: default<O3> for source and SPIR-V, none for IR]
    #[arg(long, value_name = "PIPELINE")]
    pub passes: Option<String>,
    /// The front end for source files: clang, nvcc, icpx, or the path of one
    #[arg(long, value_name = "NAME", value_hint = ValueHint::CommandName)]
    pub compiler: Option<PathBuf>,
    /// The libLLVM to lower with [default: the Rust toolchain's]
    #[arg(long, value_name = "PATH")]
    pub llvm: Option<PathBuf>,
    /// The file's language [default: by its extension]
    #[arg(long, value_enum)]
    pub lang: Option<Language>,
    /// A template kernel that the file never launches, such as 'k<float, 4>'
    #[arg(long, value_name = "KERNEL")]
    pub instantiate: Vec<String>,
    /// The CUDA or HIP headers for clang [default: builtin, or toolkit if the file needs them]
    #[arg(long, value_enum)]
    pub headers: Option<Headers>,
    /// A folder to search for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    pub includes: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Further flags for the front end
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    #[value(name = "cu", alias = "cuda", alias = "cuh")]
    Cuda,
    Hip,
    #[value(name = "cl", alias = "opencl")]
    OpenCl,
    #[value(name = "cpp", alias = "sycl")]
    Sycl,
    #[value(name = "spv")]
    Spirv,
    #[value(name = "spvasm")]
    SpirvText,
    #[value(name = "ll", alias = "llvm", alias = "llir")]
    Ir,
    #[value(name = "bc")]
    Bitcode,
    Ptx,
    #[value(name = "s", alias = "amdgcn")]
    Amdgcn,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Headers {
    Builtin,
    Toolkit,
}

impl Language {
    pub fn of(file: &Path) -> Option<Language> {
        Language::from_str(file.extension()?.to_str()?, true).ok()
    }

    /// Of a `.s` file: rustc gives PTX that name, and so does every host compiler its own code.
    pub fn of_assembly(text: &str) -> Option<Language> {
        static TARGET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[ \t]*\.(amdgcn_target|target[ \t]+sm_)")
                .expect("the pattern is valid")
        });
        let is_amds = TARGET.captures(text)?[1].starts_with("amdgcn");
        Some(if is_amds { Language::Amdgcn } else { Language::Ptx })
    }
}

impl Request {
    pub fn language(&self) -> Result<Language, Failure> {
        self.options.lang.or(Language::of(&self.file)).ok_or_else(|| {
            let cause = "unknown kind of file: ptxwatch reads .cu, .cuh, .hip, .cl, .cpp, .ll, .llir, .bc, .spv, .spvasm, .ptx and .s, and --lang overrides the extension";
            Failure::of_file(&self.file, cause)
        })
    }

    pub fn pipeline(&self) -> Pipeline {
        self.options.pipeline()
    }
}

impl Options {
    pub fn pipeline(&self) -> Pipeline {
        if self.stock { Pipeline::Stock } else { Pipeline::Vectorized }
    }
}
