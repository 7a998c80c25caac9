//! The order in which kernels are costed: the one on the screen quickly, then well, then the rest.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Coordinator;
use crate::inspect::Late;
use crate::inspection::{Change, Pipeline, Update};
use crate::measure::{Effort, Watch};

/// For each pipeline and kernel: the save and the launch that it was last costed for, and how well.
pub type Done = HashMap<(Pipeline, usize), (u64, Late, Effort)>;

impl Coordinator {
    pub(super) fn cost(&mut self) {
        let focused = self.focused();
        let Some((shown, _)) = focused.first() else { return };
        let mut efforts = vec![Effort::Quick, Effort::Sampled];
        efforts.extend(self.request.options.all_warps.then_some(Effort::AllWarps));
        let first = efforts.into_iter().flat_map(|effort| {
            focused.iter().map(move |(compiled, kernel)| (compiled, *kernel, effort))
        });
        let others = (0..shown.build.kernels.len()).map(|kernel| (shown, kernel, Effort::Quick));
        let jobs = first.chain(others).map(|(compiled, kernel, effort)| {
            (self.late(compiled, kernel), compiled.clone(), kernel, effort)
        });
        let jobs: Vec<_> = jobs.collect();

        let (stamp, publish) = (self.stamp, self.publish.clone());
        self.coster.submit(move |done, cancel| {
            for (late, compiled, kernel, effort) in jobs {
                let pipeline = compiled.build.pipeline;
                let is_done = |(save, with, how): &(u64, Late, Effort)| {
                    (*save, with) == (stamp.save, &late) && *how >= effort
                };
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
                done.insert(
                    (pipeline, kernel),
                    (stamp.save, late, if is_whole { Effort::AllWarps } else { effort }),
                );
                publish(Update { stamp, change: Change::Costed { pipeline, kernel, costs } });
            }
        });
    }
}
