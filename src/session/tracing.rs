//! Follows the kernel on the screen through the passes, for as long as that is wanted.

use std::sync::Arc;

use super::Coordinator;
use super::newest::Newest;
use crate::base::diagnostic::Failure;
use crate::model::{BuildId, Change, Update};
use crate::pipeline::{Inspector, Order, Stage};

pub struct Tracer {
    thread: Newest<Inspector>,
    /// The save, the build and the kernel that were last asked for.
    asked: Option<(u64, BuildId, usize)>,
}

impl Tracer {
    pub fn start() -> Tracer {
        Tracer { thread: Newest::start(Inspector::default()), asked: None }
    }
}

impl Coordinator {
    pub(super) fn trace(&mut self) {
        let shown = self.tracer.as_ref().and_then(|_| self.focused().into_iter().next());
        let (Some(tracer), Some((compiled, kernel))) = (&mut self.tracer, shown) else { return };
        let (stamp, build) = (self.stamp, compiled.build.clone());
        let key = Some((stamp.save, build.id, kernel));
        if build.only.is_some() || std::mem::replace(&mut tracer.asked, key) == key {
            return;
        }
        let (request, publish) = (self.request.clone(), self.publish.clone());
        tracer.thread.submit(move |inspector, cancel| {
            // A build keeps no input, so the file is translated again.
            let (variant, last) = (build.variant.clone(), Stage::Compile);
            let products = inspector.run(&Order { variant, last, ..Order::new(&request) }, cancel);
            let trace = products.and_then(|products| {
                let own = products.main().build.counterpart(&build.kernels[kernel]);
                let own =
                    own.ok_or_else(|| Failure::of_file(&build.file, "the kernel has gone"))?;
                products.trace(own, cancel).map(Arc::new)
            });
            if !cancel.is_set() {
                publish(Update {
                    stamp,
                    change: Change::Traced { build: build.id, kernel, trace },
                });
            }
        });
    }
}
