//! The command line.

mod demo;
mod doctor;
mod emit;
mod report;
mod watch;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::{Diagnostic, Failure};
use crate::lower;
use crate::report::Format;
use crate::request::{Options, Request};
use crate::text::printable;

const BAD_INPUT: u8 = 2;

/// Watch a GPU kernel's source, LLVM IR, PTX and memory cost side by side, with no GPU.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, args_override_self = true, max_term_width = 100)]
#[command(after_help = "Try `ptxwatch demo`. In the screen, ? lists the keys.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The file to watch: .cu, .cuh, .hip, .cl, .cpp (SYCL), .ll, .bc, .spv, .spvasm, .ptx or .s
    #[arg(required = true)]
    file: Option<PathBuf>,
    #[command(flatten)]
    screen: watch::Screen,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a scratch copy of a built-in sample
    Demo {
        #[arg(default_value = "copy.ll", value_parser = demo::sample)]
        sample: demo::Sample,
        #[command(flatten)]
        screen: watch::Screen,
        #[command(flatten)]
        options: Options,
    },
    /// Print what each memory instruction costs
    Report {
        file: PathBuf,
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        #[command(flatten)]
        options: Options,
    },
    /// Print the lowered IR, the PTX or AMDGCN, or the SASS
    Emit {
        #[arg(value_enum)]
        stage: emit::Stage,
        file: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Show which tools were found, and how to install the rest
    Doctor,
    #[command(name = lower::WORKER_COMMAND, hide = true)]
    Worker { library: PathBuf },
}

/// Runs the `ptxwatch` command with this process's arguments.
pub fn run() -> ExitCode {
    let Arguments { command, file, screen, options } = Arguments::parse();
    let outcome = match command {
        None => watch::run(Request { file: file.expect("clap requires it"), options }, &screen),
        Some(Command::Demo { sample, screen, options }) => demo::run(&sample, &screen, options),
        Some(Command::Report { file, format, options }) => {
            report::run(&Request { file, options }, format)
        }
        Some(Command::Emit { stage, file, options }) => {
            emit::run(&Request { file, options }, stage)
        }
        Some(Command::Doctor) => doctor::run(),
        Some(Command::Worker { library }) => lower::serve(&library),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    complain(&if error.is::<Failure>() {
        error.to_string()
    } else {
        format!("ptxwatch: error: {error:#}")
    });
    ExitCode::from(BAD_INPUT)
}

fn print(text: &str) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

fn warn(warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| complain(&warning.to_string()));
}
