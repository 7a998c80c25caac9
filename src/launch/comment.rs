//! `// ptxwatch: --block 256`: flags that are saved with the code.
//!
//! Only flags that describe the kernel are taken, so opening a file never runs a program it names.

use std::path::Path;
use std::sync::LazyLock;

use clap::Args;
use regex::Regex;

use super::flags::{LaunchFlags, parse_line};
use crate::arch::Arch;
use crate::diagnostic::{Failure, Place};
use crate::rule::Rule;

#[derive(Args, Clone)]
pub struct CommentFlags {
    #[arg(long)]
    pub arch: Option<Arch>,
    #[arg(long)]
    pub instantiate: Vec<String>,
    #[arg(long, value_enum)]
    pub allow: Vec<Rule>,
    #[command(flatten)]
    pub launch: LaunchFlags,
}

const ALLOWED: &str = "--arch, --block, --grid, --arg, --allow and --instantiate";

#[derive(Clone)]
pub struct Comment {
    pub place: Place,
    /// Without one, the comment is for every kernel.
    pub kernel: Option<String>,
    pub flags: CommentFlags,
}

pub fn parse_all(file: &Path, text: &str) -> Result<Vec<Comment>, Failure> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        // The comment must be the line's first, so that one which is itself commented out is not read.
        Regex::new(r#"^(?:[^/"]*?//|[ \t]*;+)[ \t]*ptxwatch(?:\((.*?)\))?:(.*)"#)
            .expect("the pattern is valid")
    });
    let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains("ptxwatch"));
    let comments = lines.filter_map(|(number, line)| Some((number, line, COMMENT.captures(line)?)));
    comments
        .map(|(number, line, found)| {
            let place = Place::new(file, number, line.find("ptxwatch").unwrap_or(0) as u32 + 1);
            let kernel = found.get(1).map(|name| name.as_str().trim().to_owned());
            match parse_line(&found[2]) {
                Ok(flags) => Ok(Comment { place, kernel, flags }),
                Err(cause) if cause.starts_with("unexpected") => Err(Failure::at(
                    place,
                    format!("{cause}; a ptxwatch comment may hold only {ALLOWED}"),
                )),
                Err(cause) => Err(Failure::at(place, cause)),
            }
        })
        .collect()
}
