//! What is known about a file. It fills in over time, from [`Update`]s that are stamped with their
//! save.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Build, BuildId, Costs, Detail, History, Machine, Pipeline, Query, Snapshot, SourceFile, Trace,
};
use crate::base::diagnostic::Failure;

/// Counts the builds that have been started, and the changes of launch between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub save: u64,
    pub edit: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Update {
    pub stamp: Stamp,
    pub change: Change,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    Started,
    /// With the files that it was reading, as they are now.
    Failed(Failure, Vec<SourceFile>),
    Built {
        build: Arc<Build>,
        milliseconds: u64,
    },
    Costed {
        build: BuildId,
        kernel: usize,
        costs: Result<Arc<Costs>, Failure>,
    },
    /// The kernel's costs are the best that there will be, and its advice has been tried.
    Settled {
        build: BuildId,
        kernel: usize,
    },
    Progress {
        done: u64,
        total: u64,
    },
    Assembled {
        build: BuildId,
        kernel: usize,
        machine: Result<Arc<Machine>, Failure>,
    },
    Answered(Query, Option<Arc<Detail>>),
    /// The build that the user wants each save compared with.
    Rival(Result<Arc<Build>, Failure>),
    Traced {
        build: BuildId,
        kernel: usize,
        trace: Result<Arc<Trace>, Failure>,
    },
}

type Traced = Result<Arc<Trace>, Failure>;

#[derive(Default)]
pub struct Inspection {
    /// The newest save that has started, and the one that `current` is of.
    started: u64,
    shown: Stamp,
    pub is_building: bool,
    pub milliseconds: u64,
    /// Of a save later than `current`, which is then stale.
    pub failure: Option<(Failure, Vec<SourceFile>)>,
    pub current: Snapshot,
    pub history: History,
    machines: HashMap<(BuildId, usize), Result<Arc<Machine>, Failure>>,
    settled: HashSet<(BuildId, usize)>,
    pub rival: Option<Result<Arc<Build>, Failure>>,
    /// Only the last is kept, since it holds the kernel some hundred times.
    trace: Option<((BuildId, usize), Traced)>,
    pub progress: Option<(u64, u64)>,
    pub answer: Option<(Query, Option<Arc<Detail>>)>,
}

impl Inspection {
    /// Takes in an update, unless a newer one has overtaken it.
    pub fn apply(&mut self, Update { stamp, change }: Update) {
        match change {
            Change::Started => {
                (self.started, self.is_building) = (self.started.max(stamp.save), true)
            }
            Change::Failed(failure, sources) if stamp.save == self.started => {
                (self.failure, self.is_building) = (Some((failure, sources)), false);
            }
            Change::Built { build, .. } if stamp.save == self.shown.save => {
                self.current.builds.push(build)
            }
            Change::Built { build, milliseconds } if stamp.save > self.shown.save => {
                let (started, is_building) = (self.started, stamp.save < self.started);
                let mut history = std::mem::take(&mut self.history);
                history.remember(std::mem::take(&mut self.current), &build);
                let current = Snapshot { builds: vec![build], costs: HashMap::new() };
                *self = Inspection {
                    started,
                    shown: stamp,
                    is_building,
                    milliseconds,
                    current,
                    history,
                    ..Inspection::default()
                };
            }
            _ if stamp.save != self.shown.save => {}
            Change::Assembled { build, kernel, machine } => {
                drop(self.machines.insert((build, kernel), machine))
            }
            Change::Rival(build) => self.rival = Some(build),
            Change::Traced { build, kernel, trace } => self.trace = Some(((build, kernel), trace)),
            _ if stamp < self.shown => {}
            Change::Costed { build, kernel, costs } => {
                self.shown = stamp;
                self.current.costs.insert((build, kernel), costs);
                self.settled.remove(&(build, kernel));
                self.progress = None;
            }
            Change::Settled { build, kernel } => drop(self.settled.insert((build, kernel))),
            Change::Progress { done, total } => self.progress = Some((done, total)),
            Change::Answered(query, detail) => self.answer = Some((query, detail)),
            Change::Failed(..) | Change::Built { .. } => {}
        }
    }

    /// The next updates are of another session, which counts its saves from the start.
    pub fn restart(&mut self) {
        (self.started, self.shown) = Default::default();
    }

    pub fn is_settled(&self, build: BuildId, kernel: usize) -> bool {
        self.settled.contains(&(build, kernel))
    }

    pub fn machine(&self, build: BuildId, kernel: usize) -> Option<&Result<Arc<Machine>, Failure>> {
        self.machines.get(&(build, kernel))
    }

    pub fn trace(&self, build: BuildId, kernel: usize) -> Option<&Traced> {
        self.trace.as_ref().filter(|(of, _)| *of == (build, kernel)).map(|(_, trace)| trace)
    }

    pub fn stamp(&self) -> Stamp {
        self.shown
    }

    pub fn build(&self, pipeline: Pipeline) -> Option<&Arc<Build>> {
        self.current.build(pipeline)
    }

    pub fn costs(&self, build: BuildId, kernel: usize) -> Option<&Result<Arc<Costs>, Failure>> {
        self.current.costs.get(&(build, kernel))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn update(save: u64, change: Change) -> Update {
        // Through JSON, as it would reach another process.
        let text =
            serde_json::to_string(&Update { stamp: Stamp { save, edit: 0 }, change }).unwrap();
        serde_json::from_str(&text).unwrap()
    }

    fn built(compiler: &str) -> Change {
        Change::Built {
            build: Arc::new(Build { compiler: compiler.into(), ..Build::default() }),
            milliseconds: 1,
        }
    }

    #[test]
    fn late_updates_are_dropped_and_a_failure_keeps_the_last_good_build() {
        let failure = Failure::of_file("k.cu".as_ref(), "broken");
        let mut inspection = Inspection::default();
        inspection.apply(update(2, Change::Started));
        inspection.apply(update(2, built("new")));
        inspection.apply(update(1, built("old")));
        inspection.apply(update(1, Change::Failed(failure.clone(), Vec::new())));
        inspection.apply(update(1, Change::Progress { done: 1, total: 2 }));
        assert!(inspection.failure.is_none() && inspection.progress.is_none());

        inspection.apply(update(3, Change::Started));
        inspection.apply(update(3, Change::Failed(failure, Vec::new())));
        assert!(inspection.failure.is_some() && !inspection.is_building);
        assert_eq!(inspection.build(Pipeline::Stock).unwrap().compiler, "new");
    }
}
