//! The order in which kernels are costed: the one on the screen quickly, then well, then the rest.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Coordinator;
use crate::analysis::measure::{Effort, Watch};
use crate::base::diagnostic::Failure;
use crate::model::{Change, Costs, Pipeline, Update};
use crate::pipeline::{Compiled, Late};

/// The latest costs of each pipeline and kernel.
pub type Done = HashMap<(Pipeline, usize), Costed>;

pub struct Costed {
    save: u64,
    late: Late,
    effort: Effort,
    compiled: Arc<Compiled>,
    costs: Result<Arc<Costs>, Failure>,
}

impl Costed {
    /// With the finding that takes both pipelines, if `twin` is of the same launch.
    fn change(&self, kernel: usize, twin: Option<&Costed>) -> Change {
        let twin = twin.filter(|twin| twin.late == self.late);
        let costs = match (&self.costs, twin.map(|twin| &twin.costs)) {
            (Ok(own), Some(Ok(twin))) => Ok(Arc::new(self.compiled.beside_twin(kernel, own, twin))),
            (own, _) => own.clone(),
        };
        Change::Costed { pipeline: self.compiled.build.pipeline, kernel, costs }
    }
}

impl Coordinator {
    pub(super) fn cost(&mut self) {
        let focused = self.focused();
        if focused.is_empty() {
            return;
        }
        let mut efforts = vec![Effort::Quick, Effort::Sampled];
        efforts.extend(self.request.options.all_warps.then_some(Effort::AllWarps));
        let first = efforts.into_iter().flat_map(|effort| {
            focused.iter().map(move |(compiled, kernel)| (compiled, *kernel, effort))
        });
        let others = focused.iter().flat_map(|(compiled, _)| {
            (0..compiled.build.kernels.len()).map(move |kernel| (compiled, kernel, Effort::Quick))
        });
        let jobs = first
            .chain(others)
            .filter(|(compiled, kernel, _)| compiled.build.has_code_of(*kernel))
            .map(|(compiled, kernel, effort)| {
                (self.late(compiled, kernel), compiled.clone(), kernel, effort)
            });
        let jobs: Vec<_> = jobs.collect();

        let (stamp, publish) = (self.stamp, self.publish.clone());
        self.coster.submit(move |done, cancel| {
            done.retain(|_, old| old.save == stamp.save);
            for (late, compiled, kernel, effort) in jobs {
                let pipeline = compiled.build.pipeline;
                let is_done = |old: &Costed| old.late == late && old.effort >= effort;
                if done.get(&(pipeline, kernel)).is_some_and(is_done) {
                    continue;
                }
                let costs = compiled.plan(kernel, &late).map(|plan| {
                    let (run, total) = (AtomicU64::new(0), plan.launch.warps());
                    let progress = |more: u64| {
                        let done = run.fetch_add(more, Ordering::Relaxed) + more;
                        publish(Update { stamp, change: Change::Progress { done, total } });
                    };
                    Arc::new(compiled.costs(
                        kernel,
                        &plan,
                        effort,
                        Watch { cancel, progress: &progress },
                    ))
                });
                if cancel.is_set() {
                    return;
                }
                let is_whole = costs.as_ref().map_or(true, |costs| {
                    costs.warps_run == costs.warps_total && !costs.is_cut_short
                });
                let new = Costed {
                    save: stamp.save,
                    late,
                    effort: if is_whole { Effort::AllWarps } else { effort },
                    compiled,
                    costs,
                };
                let twin = done.get(&(pipeline.other(), kernel));
                publish(Update { stamp, change: new.change(kernel, twin) });
                if let Some(twin) = twin {
                    publish(Update { stamp, change: twin.change(kernel, Some(&new)) });
                }
                done.insert((pipeline, kernel), new);
            }
        });
    }
}
