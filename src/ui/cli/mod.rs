//! The command line.

mod check;
mod compare;
mod demo;
mod doctor;
mod emit;
mod fix;
mod options;
mod passes;
mod reduce;
mod report;
mod survey;
mod watch;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::base::diagnostic::{Diagnostic, Failure};
use crate::base::text::{self, printable};
use crate::frontend::Language;
use crate::llvm;
use crate::model::Request;
use crate::pipeline::flags::rule_ids;
use crate::toolchain::process;
use crate::ui::lsp;
use crate::ui::report::Format;
use options::{Flags, Rival};

/// The exit status.
#[derive(Clone, Copy)]
enum Status {
    Done,
    CheckFailed,
    BadInput,
}

/// Watch a GPU kernel's source, LLVM IR, PTX or AMDGCN and memory cost side by side, with no GPU.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, args_override_self = true, max_term_width = 100)]
#[command(
    after_help = "Try `ptxwatch demo`. In the screen, ? lists the keys, and : searches them. \
        Themes and keys are set in ~/.config/ptxwatch/config.toml."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[arg(required = true, help = format!(
        "A folder to watch, or a file: {}. A .cpp file is taken for SYCL",
        Language::all_extensions("or")
    ))]
    file: Option<PathBuf>,
    #[command(flatten)]
    screen: watch::Screen,
    #[command(flatten)]
    options: Flags,
    #[command(flatten)]
    rival: Rival,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a scratch copy of a built-in sample
    #[command(after_help = demo::MENU)]
    Demo {
        #[arg(default_value = "copy.ll", value_parser = demo::sample)]
        sample: demo::Sample,
        #[command(flatten)]
        screen: watch::Screen,
        #[command(flatten)]
        options: Flags,
    },
    /// Print what each memory instruction costs, or rank the kernels of several files or folders
    Report {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        #[command(flatten)]
        options: Flags,
    },
    /// Put versions of a kernel side by side, the lowest floor on time first
    Compare {
        /// A file, or one at a git revision, as HEAD~1:kernel.cu
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        options: Flags,
    },
    /// Print the fixes that have been compiled and checked, as one diff for `git apply`
    Fix {
        file: PathBuf,
        #[command(flatten)]
        options: Flags,
    },
    /// Print the lowered IR, the PTX or AMDGCN, or the SASS
    Emit {
        #[arg(value_enum)]
        stage: emit::Stage,
        file: PathBuf,
        /// With `ir`: as it was after the pass that `ptxwatch passes` gives this number
        #[arg(long, value_name = "NUMBER")]
        after: Option<usize>,
        #[command(flatten)]
        options: Flags,
    },
    /// List the passes that changed a memory access, and what LLVM says that it could not do
    Passes {
        file: PathBuf,
        #[arg(long, value_enum, default_value = "text")]
        format: passes::Format,
        /// List the passes that changed only other code too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        options: Flags,
        #[command(flatten)]
        rival: Rival,
    },
    /// Print the smallest module that still has a finding, as a test for LLVM
    Reduce {
        file: PathBuf,
        /// The finding's id, such as split-copy
        #[arg(long, value_name = "ID", value_parser = rule_ids())]
        finding: String,
        #[command(flatten)]
        options: Flags,
    },
    /// Fail if a kernel has a warning or, with a baseline, if it has got worse
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// What `report --format json` wrote earlier
        #[arg(long, value_name = "REPORT.json")]
        baseline: Option<PathBuf>,
        #[arg(long, value_enum, default_value = "text")]
        format: check::Format,
        #[command(flatten)]
        options: Flags,
    },
    /// Serve costs, findings and patches to an editor, on standard input and output
    Lsp {
        /// Some clients add this
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        options: Flags,
    },
    /// Join a `ptxwatch FILE --share`
    Attach {
        socket: Option<PathBuf>,
        #[command(flatten)]
        look: watch::Look,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
    /// Show which tools were found, and how to install the rest
    Doctor,
    #[command(name = llvm::WORKER_COMMAND, hide = true)]
    Worker { library: PathBuf },
}

/// Runs the `ptxwatch` command with this process's arguments.
pub fn run() -> ExitCode {
    let Arguments { command, file, screen, options, rival } = Arguments::parse();
    let done = |()| Status::Done;
    let outcome = match command {
        None => watch::run(
            Request { file: file.expect("clap requires it"), options: rival.beside(options) },
            &screen,
            None,
        ),
        Some(Command::Demo { sample, screen, options }) => {
            demo::run(&sample, &screen, options.into())
        }
        Some(Command::Report { files, format, options }) => {
            report::run(&files, &options.into(), format)
        }
        Some(Command::Check { files, baseline, format, options }) => {
            check::run(&files, &options.into(), baseline.as_deref(), format)
        }
        Some(Command::Compare { files, options }) => compare::run(&files, &options.into()),
        Some(Command::Fix { file, options }) => {
            fix::run(&Request { file, options: options.into() }).map(done)
        }
        Some(Command::Lsp { options, .. }) => {
            clear_up_on_signal().and_then(|()| lsp::serve(options.into())).map(done)
        }
        Some(Command::Attach { socket, look }) => watch::attach(socket, &look).map(done),
        Some(Command::Emit { stage, file, after, options }) => {
            emit::run(&Request { file, options: options.into() }, stage, after).map(done)
        }
        Some(Command::Passes { file, format, all, options, rival }) => {
            passes::run(&Request { file, options: rival.beside(options) }, format, all).map(done)
        }
        Some(Command::Reduce { file, finding, options }) => {
            reduce::run(&Request { file, options: options.into() }, &finding).map(done)
        }
        Some(Command::Completions { shell }) => generated(|to| {
            clap_complete::generate(shell, &mut Arguments::command(), "ptxwatch", to);
            Ok(())
        }),
        Some(Command::Man) => {
            generated(|to| clap_mangen::Man::new(Arguments::command()).render(to))
        }
        Some(Command::Doctor) => doctor::run().map(done),
        Some(Command::Worker { library }) => llvm::serve(&library).map(done),
    };
    let status = outcome.unwrap_or_else(|error| {
        complain(&if error.is::<Failure>() {
            error.to_string()
        } else {
            format!("ptxwatch: error: {error:#}")
        });
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

/// For the commands with no screen. Compilers are in groups of their own, which a signal to ours
/// misses.
fn clear_up_on_signal() -> anyhow::Result<()> {
    clear_up_on_signal_unless(|_| false)
}

fn clear_up_on_signal_unless(
    is_taken: impl Fn(i32) -> bool + Send + 'static,
) -> anyhow::Result<()> {
    let mut signals = Signals::new(crate::base::signals::ENDING)?;
    std::thread::spawn(move || {
        signals.forever().find(|&signal| !is_taken(signal)).map(|signal| {
            process::clear_up();
            emulate_default_handler(signal)
        })
    });
    Ok(())
}

fn generated(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> anyhow::Result<Status> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    print(&text::decode(&bytes)).map(|()| Status::Done)
}

fn print(text: &str) -> anyhow::Result<()> {
    print_bytes(text.as_bytes())
}

/// A reader that has had enough, as `head` has, changes no exit status.
fn print_bytes(bytes: &[u8]) -> anyhow::Result<()> {
    match io::stdout().write_all(bytes) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(()),
    }
}

fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

fn warn(warnings: &[Diagnostic]) {
    warnings.iter().for_each(|warning| complain(&warning.to_string()));
}
