//! Tries the advice for the kernel on the screen, once nothing else is left to do.

use std::sync::Arc;

use super::Coordinator;
use crate::model::{Change, Costs, Stamp, Update};
use crate::pipeline::{Adviser, Depth, Inspector, Task};

#[derive(Default)]
pub struct Advice {
    inspector: Inspector,
    /// The last that was asked for, and the answer.
    latest: Option<(Stamp, Task, Arc<Costs>)>,
}

impl Coordinator {
    pub(super) fn advise(&mut self, stamp: Stamp, task: Task, costs: Arc<Costs>) {
        if stamp != self.stamp || stamp.save != self.started {
            return;
        }
        let (request, launches, publish) =
            (self.request.clone(), self.launches.clone(), self.publish.clone());
        self.adviser.submit(move |Advice { inspector, latest }, cancel| {
            let Task { compiled, kernel, .. } = &task;
            let is_known = |(at, own, _): &(Stamp, Task, _)| {
                *at == stamp && Arc::ptr_eq(&own.compiled, compiled) && own.kernel == *kernel
            };
            let costs = match latest.take().filter(is_known) {
                Some((.., known)) => known,
                // Its SASS is on the way, and will be costed first.
                None if !task.is_final(&launches, cancel) => return,
                None => {
                    Adviser::new(inspector, &request, (compiled, &launches), Depth::Patches, cancel)
                        .advise(*kernel, task.edits(), &costs)
                }
            };
            if !cancel.is_set() {
                let (build, kernel) = (compiled.build.id, *kernel);
                let advised = Change::Costed { build, kernel, costs: Ok(costs.clone()) };
                for change in [advised, Change::Settled { build, kernel }] {
                    publish(Update { stamp, change });
                }
                *latest = Some((stamp, task, costs));
            }
        });
    }
}
