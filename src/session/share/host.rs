//! The host's side. Each guest has threads and a queue of its own, so none can make the host wait.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::socket::{self, SocketFile};
use super::{FromGuest, News, Position, VERSION, greet, receive, send};
use crate::model::{Change, Update};
use crate::session::Reader;

/// A guest that is this far behind, in messages or in time, is dropped.
const LONGEST_QUEUE: usize = 4096;
const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_MESSAGE: u64 = 4096;
const MOST_GUESTS: usize = 16;
/// Whoever moves faster than this is not a person.
const LEAST_PAUSE: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Room {
    /// What brings a new guest up to date.
    backlog: Vec<News>,
    guests: HashMap<usize, (SyncSender<News>, UnixStream)>,
}

pub struct Host {
    room: Arc<Mutex<Room>>,
    listener: UnixListener,
    file: SocketFile,
}

fn enter(room: &Mutex<Room>) -> MutexGuard<'_, Room> {
    room.lock().expect("nothing panics while holding it")
}

/// Whether `new` leaves nothing for `old` to say.
fn outdates(new: &News, old: &News) -> bool {
    let (new, old) = match (new, old) {
        (News::Moved(who, _), News::Moved(other, _)) => return who == other,
        (News::Update(new), News::Update(old)) => (new, old),
        _ => return false,
    };
    match (&new.change, &old.change) {
        (Change::Built { .. }, _) => old.stamp.save < new.stamp.save,
        (Change::Started, Change::Started)
        | (Change::Failed(..), Change::Failed(..))
        | (_, Change::Progress { .. }) => true,
        (
            Change::Costed { build, kernel, .. },
            Change::Costed { build: own, kernel: index, .. },
        )
        | (
            Change::Assembled { build, kernel, .. },
            Change::Assembled { build: own, kernel: index, .. },
        ) => (build, kernel) == (own, index),
        _ => false,
    }
}

impl Room {
    fn tell(&mut self, news: News, except: usize) {
        self.guests.retain(|&id, (queue, stream)| {
            id == except
                || queue
                    .try_send(news.clone())
                    .inspect_err(|_| drop(stream.shutdown(Shutdown::Both)))
                    .is_ok()
        });
        self.backlog.retain(|old| !outdates(&news, old));
        self.backlog.extend((!matches!(news, News::Moved(_, None))).then_some(news));
    }
}

impl Host {
    pub fn open(path: &Path, watched: &Path) -> anyhow::Result<Host> {
        let (listener, file) = socket::listen(path)?;
        let room = Room { backlog: vec![News::Watching(watched.to_owned())], ..Room::default() };
        Ok(Host { room: Arc::new(Mutex::new(room)), listener, file })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Lets guests in. `hear` is told where they are.
    pub fn admit(
        &self,
        reader: Reader,
        hear: impl Fn(News) + Clone + Send + 'static,
    ) -> io::Result<()> {
        let (listener, room) = (self.listener.try_clone()?, self.room.clone());
        thread::spawn(move || {
            for (id, stream) in (1..).zip(listener.incoming().map_while(Result::ok)) {
                let (room, reader, hear) = (room.clone(), reader.clone(), hear.clone());
                // Each guest's thread holds the room, as do the host and this loop.
                if Arc::strong_count(&room) > MOST_GUESTS + 2 {
                    continue;
                }
                thread::spawn(move || {
                    let _ = serve(id, &stream, &room, &reader, &hear);
                    let _ = stream.shutdown(Shutdown::Both);
                    enter(&room).guests.remove(&id);
                    enter(&room).tell(News::Moved(id, None), id);
                    hear(News::Moved(id, None));
                });
            }
        });
        Ok(())
    }

    /// Some updates, such as the answers to the host's own queries, are of no use to a guest.
    pub fn publish(&self, update: &Update) {
        use Change::{Answered, Settled, Traced};
        if !matches!(update.change, Answered(..) | Traced { .. } | Settled { .. }) {
            enter(&self.room).tell(News::Update(update.clone()), 0);
        }
    }

    pub fn moved(&self, position: Position) {
        enter(&self.room).tell(News::Moved(0, Some(position)), 0);
    }
}

fn serve(
    id: usize,
    stream: &UnixStream,
    room: &Mutex<Room>,
    reader: &Reader,
    hear: &impl Fn(News),
) -> io::Result<()> {
    let (mut from, to) = (BufReader::new(stream), stream.try_clone()?);
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    if greet(stream, &mut from)?.as_deref() != Some(VERSION) {
        return Ok(());
    }
    stream.set_read_timeout(None)?;
    let (queue, queued) = mpsc::sync_channel(LONGEST_QUEUE);
    let backlog = {
        let mut room = enter(room);
        room.guests.insert(id, (queue.clone(), stream.try_clone()?));
        room.backlog.clone()
    };
    thread::spawn(move || {
        let _ = backlog.into_iter().chain(queued).try_for_each(|news| send(&to, &news));
        to.shutdown(Shutdown::Both)
    });
    loop {
        match receive(&mut from, LONGEST_MESSAGE)? {
            FromGuest::Moved(position) => {
                enter(room).tell(News::Moved(id, Some(position)), id);
                hear(News::Moved(id, Some(position)));
                thread::sleep(LEAST_PAUSE);
            }
            FromGuest::Ask(query) => {
                drop(reader.ask(query).map(|answer| queue.try_send(News::Update(answer))))
            }
        }
    }
}
