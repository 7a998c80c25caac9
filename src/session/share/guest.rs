//! The guest's side.

use std::io::{BufReader, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};

use super::{FromGuest, News, Position, VERSION, greet, receive, send};
use crate::model::Query;

const PATIENCE: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(300);
/// A build of the largest file that is read, as JSON.
const LONGEST_MESSAGE: u64 = 1 << 30;

pub struct Guest(Sender<FromGuest>);

/// A host that has been greeted, and its version. It is `None` for another program.
fn call(path: &Path) -> anyhow::Result<(BufReader<UnixStream>, Option<String>)> {
    let shown = path.display();
    let stream = UnixStream::connect(path).with_context(|| {
        format!("no ptxwatch is sharing at {shown} (start one with `ptxwatch FILE --share`)")
    })?;
    let mut from = BufReader::new(stream.try_clone()?);
    stream.set_read_timeout(Some(PATIENCE))?;
    let version =
        greet(&stream, &mut from).with_context(|| format!("the host at {shown} did not answer"))?;
    stream.set_read_timeout(None)?;
    Ok((from, version))
}

/// Hands on the news until there is no more. Returns whether the host kept to the protocol.
fn listen(from: &mut BufReader<UnixStream>, hear: impl Fn(News)) -> bool {
    loop {
        match receive(from, LONGEST_MESSAGE) {
            Ok(news) if News::is_coherent(&news) => hear(news),
            Ok(_) => return false,
            Err(cause) => return cause.kind() != ErrorKind::InvalidData,
        }
    }
}

impl Guest {
    /// `hear` is told the news, and why it has stopped. If a host comes back, so does the news.
    pub fn join(
        path: &Path,
        hear: impl Fn(Result<News, &'static str>) + Send + 'static,
    ) -> anyhow::Result<Guest> {
        let mut from = match call(path)? {
            (from, Some(version)) if version == VERSION => from,
            (_, Some(version)) => bail!(
                "the host runs ptxwatch {version} and this is {VERSION}; \
                 both must be the same version"
            ),
            (_, None) => bail!("what listens at {} is not ptxwatch", path.display()),
        };
        let to = Arc::new(Mutex::new(from.get_ref().try_clone()?));
        let (path, current) = (path.to_owned(), to.clone());
        thread::spawn(move || {
            while listen(&mut from, |news| hear(Ok(news))) {
                hear(Err("the host has gone; waiting for it to share again"));
                let (next, version) = loop {
                    thread::sleep(RETRY_INTERVAL);
                    if let Ok(answer) = call(&path) {
                        break answer;
                    }
                };
                let stream = next.get_ref().try_clone().ok();
                let Some(stream) = stream.filter(|_| version.as_deref() == Some(VERSION)) else {
                    return hear(Err("the new host is not this version of ptxwatch"));
                };
                (from, *current.lock().unwrap_or_else(PoisonError::into_inner)) = (next, stream);
            }
            hear(Err("the host sent something garbled"));
        });
        let (sender, outbox) = mpsc::channel::<FromGuest>();
        thread::spawn(move || {
            for message in outbox {
                // While there is no host, what is said is lost, and is said again to the next.
                let _ = send(&*to.lock().unwrap_or_else(PoisonError::into_inner), &message);
            }
        });
        Ok(Guest(sender))
    }

    pub fn moved(&self, position: Position) {
        let _ = self.0.send(FromGuest::Moved(position));
    }

    pub fn ask(&self, query: Query) {
        let _ = self.0.send(FromGuest::Ask(query));
    }
}
