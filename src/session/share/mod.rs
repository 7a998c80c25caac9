//! A second screen on the same build, over a Unix socket.
//!
//! Each side sends a greeting with its version, and then a line of JSON for each message. A guest
//! can only say where it is and ask what a request touches.

mod guest;
mod host;
mod socket;

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use guest::Guest;
pub use host::Host;
pub use socket::default_path;

use crate::model::{AccessId, Pipeline, Query, Update};

/// The number after the slash changes with the messages, so that two builds of one version can
/// tell.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/4");
const GREETING: &str = "ptxwatch ";

/// Where someone is looking.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub pipeline: Pipeline,
    pub kernel: usize,
    /// The pane, by its place in the order of panes, and the line there if it is one of code.
    pub pane: usize,
    pub line: Option<u32>,
    pub access: Option<AccessId>,
    /// The warp and the iteration in the map.
    pub moment: (Option<u64>, Option<u64>),
    /// Nobody follows one who follows, or the two would chase each other.
    pub is_following: bool,
}

/// What reaches a screen from the other side.
#[derive(Clone, Serialize, Deserialize)]
pub enum News {
    Watching(PathBuf),
    Update(Update),
    /// Of the host, which is 0, or of a guest. `None` when a guest has left.
    Moved(usize, Option<Position>),
}

#[derive(Serialize, Deserialize)]
enum FromGuest {
    Moved(Position),
    Ask(Query),
}

impl News {
    pub fn is_coherent(&self) -> bool {
        !matches!(self, News::Update(update) if !update.change.is_coherent())
    }
}

fn read_line(from: &mut impl BufRead, most_bytes: u64) -> io::Result<String> {
    let mut line = String::new();
    from.take(most_bytes).read_line(&mut line)?;
    if line.ends_with('\n') { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn receive<T: DeserializeOwned>(from: &mut impl BufRead, most_bytes: u64) -> io::Result<T> {
    serde_json::from_str(&read_line(from, most_bytes)?)
        .map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
}

fn send(to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut to = BufWriter::with_capacity(1 << 16, to);
    serde_json::to_writer(&mut to, message)?;
    to.write_all(b"\n").and_then(|()| to.flush())
}

/// Says our version, and returns the other side's.
fn greet(mut to: impl Write, from: &mut impl BufRead) -> io::Result<Option<String>> {
    to.write_all(format!("{GREETING}{VERSION}\n").as_bytes())?;
    Ok(read_line(from, 100)?.strip_prefix(GREETING).map(|version| version.trim().to_owned()))
}
