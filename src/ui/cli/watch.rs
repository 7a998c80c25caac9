//! `ptxwatch FILE` and `ptxwatch attach`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;

use super::Status;
use crate::base::diagnostic::Failure;
use crate::base::text;
use crate::frontend::Language;
use crate::model::Request;
use crate::session::share::{self, Host};
use crate::ui::report::Format;
use crate::ui::tui::{self, Config};

#[derive(Args)]
pub struct Look {
    /// dark, light, colorblind, ansi, plain, one of yours, or a file [default: by the terminal's
    /// background]
    #[arg(long)]
    theme: Option<String>,
}

#[derive(Args)]
pub struct Screen {
    #[command(flatten)]
    look: Look,
    /// Look for changes by polling, for NFS and WSL
    #[arg(long)]
    poll: bool,
    /// Let `ptxwatch attach` show the same build in another terminal
    #[arg(long, value_name = "SOCKET", num_args = 0..=1, require_equals = true)]
    share: Option<Option<PathBuf>>,
}

/// `tip` is shown until the first key.
pub fn run(request: Request, screen: &Screen, tip: Option<&str>) -> anyhow::Result<Status> {
    let config = Config::load(screen.look.theme.as_deref())?;
    if !std::io::stdout().is_terminal() {
        return super::report::run(&[request.file], &request.options, Format::Text);
    }
    // No save could mend these, so they end the program before the screen opens.
    if !request.file.is_dir() {
        text::read_bytes(&request.file)
            .map_err(|cause| Failure::of_file(&request.file, format!("cannot read it: {cause}")))?;
    }
    Language::of(&request)?;
    let open = |path: Option<PathBuf>| {
        Host::open(&path.map_or_else(share::default_path, Ok)?, &request.file)
    };
    let host = screen.share.clone().map(open).transpose()?;
    tui::watch(request, config, screen.poll, host, tip).map(|()| Status::Done)
}

pub fn attach(socket: Option<PathBuf>, look: &Look) -> anyhow::Result<()> {
    let config = Config::load(look.theme.as_deref())?;
    let socket = socket.map_or_else(share::default_path, Ok)?;
    if socket.exists() && !std::io::stdout().is_terminal() {
        bail!("attach shows a screen, and standard output is no terminal");
    }
    tui::attach(&socket, config)
}
