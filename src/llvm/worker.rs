//! The worker process: our own binary, started again to host LLVM.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use anyhow::anyhow;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::job::{Errand, Job};
use super::{bindings, cuts, pipeline, trace};
use crate::base::limits;

/// Answers jobs from standard input until it closes.
pub fn serve(library: &Path) -> anyhow::Result<()> {
    bindings::load(library)
        .map_err(|cause| anyhow!("cannot load {}: {cause}", library.display()))?;
    let bytes = Some(limits::worker_memory_mib() << 20);
    // A tighter limit of the user's own stays.
    let _ = setrlimit(Resource::Data, Rlimit { current: bytes, maximum: bytes });
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let (sender, jobs) = mpsc::channel();
    // Read on a thread of its own, so that the worker ends with its parent even while LLVM hangs.
    thread::spawn(move || {
        for line in std::io::stdin().lock().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        signal_hook::low_level::exit(0);
    });
    for line in jobs {
        let (job, errand): (Job, Errand) = serde_json::from_str(&line)?;
        drop(line);
        let answer = match errand {
            Errand::Lower => serde_json::to_string(&pipeline::lower(&job)),
            Errand::Trace(tracing) => serde_json::to_string(&trace::run(&job, &tracing)),
            Errand::Cut(cut, range) => serde_json::to_string(&cuts::make(&job, cut, range)),
        }?;
        writeln!(std::io::stdout(), "{answer}")?;
    }
    Ok(())
}
