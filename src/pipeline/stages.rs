//! The one list of stages. The screen, `report`, `check` and `emit` all run it, and differ only in
//! where they stop and in whether they look at what is ready on the way.

use std::sync::Arc;

use index_vec::IndexVec;
use rayon::prelude::*;

use super::{Compiled, Inspector, Translation};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::progress;
use crate::frontend::Product;
use crate::model::{Build, BuildId, Edited, HostLaunch, Request, Variant};
use crate::target::Isa;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    /// The file into IR or ready assembly.
    Translate,
    /// One kernel alone, for the screen to show while the rest are emitted.
    Preview,
    /// The variant that was asked for.
    Compile,
    /// The same under the other pipeline, if that may give other code.
    Twin,
    /// The same with the LLVM or the passes that the screen is to compare it with.
    Rival,
    /// ptxas on the chosen kernels. The screen has that done for each as it is shown.
    Assemble,
    /// The launches in the host code, which take as long as a build to find.
    HostLaunches,
    /// Builds in other variants, to see which of them mend what was found.
    Remedies,
}

/// Returns whether it had anything to do.
type Step = fn(&mut Inspector, &Order<'_>, &mut Products, &Cancel) -> Result<bool, Failure>;

/// These follow [`Stage::Translate`], which makes the [`Products`] that they fill in.
const STAGES: &[(Stage, Step)] = &[
    (Stage::Preview, preview),
    (Stage::Compile, compile),
    (Stage::Twin, twin),
    (Stage::Rival, rival),
    (Stage::Assemble, assemble),
    (Stage::HostLaunches, host_launches),
    (Stage::Remedies, remedies),
];

/// What a front wants built.
pub struct Order<'a> {
    pub request: &'a Request,
    pub variant: Variant,
    /// To be read in place of the file, and then of some of its headers.
    pub edited: &'a [Edited],
    /// The symbol of the kernel to preview.
    pub preview: Option<String>,
    pub last: Stage,
    /// Whether someone waits for the first build, which then shares the cores with no later stage.
    pub is_interactive: bool,
}

/// What the stages have made so far.
pub struct Products {
    pub translation: Translation,
    pub preview: Option<Arc<Compiled>>,
    /// That of the order's variant is the first.
    pub builds: IndexVec<BuildId, Arc<Compiled>>,
    /// It is only shown, and is not costed.
    pub rival: Option<Result<Arc<Build>, Failure>>,
    pub launches: Vec<HostLaunch>,
}

impl<'a> Order<'a> {
    /// For the request as it stands, through every stage.
    pub fn new(request: &'a Request) -> Self {
        Order {
            request,
            variant: Variant::of(request.options.pipeline()),
            edited: &[],
            preview: None,
            last: Stage::Remedies,
            is_interactive: false,
        }
    }
}

impl Inspector {
    pub fn run(&mut self, order: &Order<'_>, cancel: &Cancel) -> Result<Products, Failure> {
        self.run_observed(order, cancel, |_, _, _| {})
    }

    /// `observe` is called after each stage that had anything to do.
    pub fn run_observed(
        &mut self,
        order: &Order<'_>,
        cancel: &Cancel,
        mut observe: impl FnMut(Stage, &Products, &Inspector),
    ) -> Result<Products, Failure> {
        let request = order.request.varied(&order.variant);
        let begin = |words: &'static str| order.is_interactive.then(|| progress::begin(words));
        let under_way = begin("compiling");
        let translation = self.translate(request, order.edited, cancel)?;
        drop(under_way);
        let mut products = Products {
            translation,
            preview: None,
            builds: IndexVec::new(),
            rival: None,
            launches: Vec::new(),
        };
        observe(Stage::Translate, &products, self);
        for &(stage, step) in STAGES.iter().filter(|(stage, _)| *stage <= order.last) {
            let _under_way = (stage <= Stage::Compile).then(|| begin("generating code"));
            if step(self, order, &mut products, cancel)? {
                observe(stage, &products, self);
            }
        }
        Ok(products)
    }
}

impl Products {
    /// The build that was asked for. It is there once [`Stage::Compile`] has run.
    pub fn main(&self) -> &Arc<Compiled> {
        &self.builds[0]
    }

    fn add(&mut self, compiled: Compiled) -> bool {
        self.builds.push(Arc::new(compiled));
        true
    }
}

fn preview(
    inspector: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    let (translation, only) = (&products.translation, order.preview.as_ref());
    if only.is_none() || !matches!(translation.translated.product, Product::Ir { .. }) {
        return Ok(false);
    }
    let compiled =
        inspector.compile(translation, BuildId::new(0), order.variant.clone(), only, cancel)?;
    // The kernel may have been renamed.
    let build = &compiled.build;
    let has_code = (0..build.kernels.len()).any(|kernel| build.has_code_of(kernel));
    products.preview = has_code.then(|| Arc::new(compiled));
    Ok(has_code)
}

fn compile(
    inspector: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    let (translation, id) = (&products.translation, products.builds.next_idx());
    let mut compile = || inspector.compile(translation, id, order.variant.clone(), None, cancel);
    let compiled = match order.is_interactive || order.last < Stage::HostLaunches {
        true => compile(),
        false => rayon::join(compile, || translation.launches(cancel)).0,
    };
    Ok(products.add(compiled?))
}

fn twin(
    inspector: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    if !products.main().build.has_twin || cancel.is_set() {
        return Ok(false);
    }
    let (translation, id) = (&products.translation, products.builds.next_idx());
    let compiled = inspector.compile(translation, id, order.variant.twin(), None, cancel)?;
    Ok(products.add(compiled))
}

fn rival(
    inspector: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    products.rival = order.request.options.versus.clone().map(|versus| {
        let (variant, id) = (Variant { versus, ..order.variant.clone() }, BuildId::new(0));
        Ok(inspector.compile(&products.translation, id, variant, None, cancel)?.build)
    });
    Ok(products.rival.is_some() && !cancel.is_set())
}

fn assemble(
    _: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    let main = products.main();
    if order.is_interactive || !main.counts_sass {
        return Ok(false);
    }
    products.builds.raw.par_iter().for_each(|own| own.assemble(&own.selected, cancel));
    let obstacle = main.selected.iter().find_map(|&kernel| main.why_ptx(kernel));
    match obstacle.filter(|_| order.request.options.costs == Some(Isa::Sass)) {
        Some(why) => Err(Failure::of_file(&main.build.file, format!("--costs sass: {why}"))),
        None => Ok(true),
    }
}

fn host_launches(
    _: &mut Inspector,
    _: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    products.launches = products.translation.launches(cancel).to_vec();
    Ok(!cancel.is_set())
}

fn remedies(
    inspector: &mut Inspector,
    order: &Order<'_>,
    products: &mut Products,
    cancel: &Cancel,
) -> Result<bool, Failure> {
    Ok(inspector.try_remedies(order, products, cancel))
}
