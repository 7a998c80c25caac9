//! `ptxwatch FILE`.

use std::io::IsTerminal;

use clap::Args;

use crate::diagnostic::Failure;
use crate::report::Format;
use crate::request::Request;
use crate::{text, tui};

#[derive(Args)]
pub struct Screen {
    /// dark, light, or the path of a theme file
    #[arg(long, default_value = "dark")]
    theme: String,
    /// Look for changes by polling, for NFS and WSL
    #[arg(long)]
    poll: bool,
}

pub fn run(request: Request, screen: &Screen) -> anyhow::Result<()> {
    let theme = tui::Theme::named(&screen.theme)?;
    if !std::io::stdout().is_terminal() {
        return super::report::run(&request, Format::Text);
    }
    // No save could mend these, so they end the program before the screen opens.
    text::read_bytes(&request.file)
        .map_err(|cause| Failure::of_file(&request.file, format!("cannot read it: {cause}")))?;
    request.language()?;
    tui::run(request, theme, screen.poll)
}
