//! The one selection that all panes show: an access, the lines that go with it, and a request of
//! it.

use std::collections::BTreeSet;
use std::path::Path;

use super::index::Index;
use super::subject::{CodeLevel, Subject};
use crate::base::diagnostic::Span;
use crate::model::{Access, AccessId, Costs, Direction, Finding, Query, Space};

/// What a pane's cursor is on.
pub enum Target<'a> {
    SourceLine(&'a Path, u32),
    Line(CodeLevel, u32),
    Accesses(&'a [AccessId]),
    Nothing,
}

/// Lines that belong together.
#[derive(Default)]
pub struct Marks {
    spans: Vec<Span>,
    ir: BTreeSet<u32>,
    asm: BTreeSet<u32>,
    /// Without any, all the SASS that came of `asm`.
    sass: BTreeSet<u32>,
}

/// An access to look for in costs that are yet to come.
pub enum Seek {
    Costliest,
    /// The `nth` of its kind on that source line or, if the line has moved, in the kernel.
    Like {
        kind: (Direction, Space),
        line: Option<u32>,
        nth_on_line: usize,
        nth: usize,
        /// The screen chose it, and so gives it up for one that is wasteful.
        is_unchosen: bool,
    },
}

/// Which request of the access the map shows. What is not given is that with the most excess.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    pub warp: Option<u64>,
    pub iteration: Option<u64>,
}

pub struct Selection {
    /// The code whose cursor moved last. Without one, the access itself was chosen.
    anchor: Option<CodeLevel>,
    access: Option<AccessId>,
    marks: Marks,
    seek: Option<Seek>,
    /// The access that was selected for being the costliest.
    opened_on: Option<AccessId>,
    pub moment: Moment,
    pub shows_origins: bool,
}

fn kind(access: &Access) -> (Direction, Space) {
    (access.direction, access.space)
}

fn source_line(access: &Access) -> Option<u32> {
    access.source.as_ref().map(|span| span.line)
}

/// The lines of the listing before `level` that these lines of it came from.
fn origins_of(subject: &Subject, level: CodeLevel, lines: &BTreeSet<u32>) -> BTreeSet<u32> {
    let lines = lines.iter().filter_map(|&number| subject.listing(level)?.line(number));
    lines.flat_map(|line| &line.origins).copied().collect()
}

impl Marks {
    fn new(subject: &Subject, ir: BTreeSet<u32>, asm: BTreeSet<u32>) -> Marks {
        let numbers = ir.iter().map(|&own| (CodeLevel::Ir, own));
        let spans = numbers
            .chain(asm.iter().map(|&own| (CodeLevel::Asm, own)))
            .filter_map(|(level, number)| subject.listing(level)?.line(number)?.source.clone());
        Marks { spans: spans.collect(), ir, asm, sass: BTreeSet::new() }
    }

    fn of_asm(subject: &Subject, asm: BTreeSet<u32>) -> Marks {
        Marks::new(subject, origins_of(subject, CodeLevel::Asm, &asm), asm)
    }

    /// With the PTX that they came from, and that which was merged into it.
    fn of_sass(subject: &Subject, sass: BTreeSet<u32>) -> Marks {
        let index = subject.index();
        let is_spill = |line: &u32| {
            let mut accesses = index.on_sass_line.get(line).into_iter().flatten();
            accesses.any(|&id| subject.costs().is_some_and(|costs| costs.accesses[id].is_spill))
        };
        let of_ptx = sass.iter().copied().filter(|line| !is_spill(line)).collect();
        let mut asm = origins_of(subject, CodeLevel::Sass, &of_ptx);
        let merged = sass.iter().filter(|line| index.on_sass_line.contains_key(line));
        let merged = origins_of(subject, CodeLevel::Sass, &(&merged.copied().collect() & &of_ptx));
        asm.extend(merged.iter().filter_map(|line| index.merged_into.get(line)).flatten());
        Marks { sass, ..Marks::of_asm(subject, asm) }
    }

    /// Of lines of the code that is counted.
    fn of_counted(subject: &Subject, lines: BTreeSet<u32>) -> Marks {
        match subject.counted_level() {
            CodeLevel::Sass => Marks::of_sass(subject, lines),
            _ => Marks::of_asm(subject, lines),
        }
    }

    /// `file` is the source that is shown.
    pub fn lines(&self, subject: &Subject, level: CodeLevel, file: Option<&Path>) -> BTreeSet<u32> {
        match level {
            CodeLevel::Source => {
                let shown = self.spans.iter().filter(|span| Some(&*span.file) == file);
                shown.map(|span| span.line).collect()
            }
            // A line of Triton's assembly is linked to both kinds of IR.
            CodeLevel::Ir => {
                let scope = subject.scope(level).filter(|_| subject.has_gpu_ir());
                let is_shown =
                    |line: &u32| scope.is_none_or(|all| all.iter().any(|own| own.contains(line)));
                self.ir.iter().copied().filter(is_shown).collect()
            }
            CodeLevel::Asm => self.asm.clone(),
            CodeLevel::Sass if !self.sass.is_empty() => self.sass.clone(),
            CodeLevel::Sass => {
                let of_asm = |&line: &u32| Some(subject.links(level)?.of_origin(line));
                let accesses = self.asm.iter().filter_map(|line| subject.index().on_line.get(line));
                let carriers =
                    accesses.flatten().filter_map(|&id| subject.costs()?.accesses[id].sass_line);
                self.asm.iter().filter_map(of_asm).flatten().copied().chain(carriers).collect()
            }
        }
    }

    pub fn covers(&self, access: &Access) -> bool {
        match access.sass_line.filter(|_| !self.sass.is_empty()) {
            Some(line) => self.sass.contains(&line),
            None => self.asm.contains(&access.asm_line),
        }
    }
}

impl Default for Selection {
    fn default() -> Selection {
        Selection {
            anchor: None,
            access: None,
            marks: Marks::default(),
            seek: Some(Seek::Costliest),
            opened_on: None,
            moment: Moment::default(),
            shows_origins: false,
        }
    }
}

impl Selection {
    pub fn anchor(&self) -> Option<CodeLevel> {
        self.anchor
    }

    pub fn id(&self) -> Option<AccessId> {
        self.access
    }

    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    pub fn access<'s>(&self, subject: &'s Subject) -> Option<&'s Access> {
        subject.costs()?.accesses.get(self.access?)
    }

    pub fn finding<'s>(&self, subject: &'s Subject) -> Option<&'s Finding> {
        subject.findings().get(subject.index().entries.get(self.access?)?.finding?)
    }

    /// That of the verdict, else that of the access, else the kernel's first.
    pub fn finding_to_advise_on(&self, subject: &Subject) -> usize {
        let own = self.access.and_then(|id| subject.index().entries.get(id)?.finding);
        subject.costs().and_then(|costs| costs.top_finding()).or(own).unwrap_or(0)
    }

    /// The source of the access, or else of the first marked line.
    pub fn source<'s>(&'s self, subject: &'s Subject) -> Option<&'s Span> {
        self.access(subject)
            .and_then(|access| subject.place_of(access))
            .or(self.marks.spans.first())
    }

    /// What the map should show.
    pub fn query(&self, subject: &Subject) -> Option<Query> {
        let access = self.access(subject).filter(|access| access.requests > 0)?;
        Some(Query {
            build: subject.build()?.id,
            kernel: subject.kernel_index(),
            isa: subject.costs()?.isa,
            operand: access.operand,
            space: access.space,
            warp: self.moment.warp.unwrap_or(access.worst_warp),
            iteration: self.moment.iteration,
        })
    }

    /// The lines that the address of the access is computed by, while those are to be shown.
    pub fn origins(&self, subject: &Subject) -> Marks {
        match &subject.inspection().answer {
            Some((query, Some(detail)))
                if self.shows_origins && Some(*query) == self.query(subject) =>
            {
                Marks::of_counted(subject, detail.feeds.clone())
            }
            _ => Marks::default(),
        }
    }

    /// Whether the user has yet to go anywhere in this kernel.
    pub fn is_at_start(&self) -> bool {
        matches!(self.seek, Some(Seek::Costliest))
    }

    /// Selects an access, and marks its lines. Returns whether there is such a one.
    pub fn choose(&mut self, subject: &Subject, id: AccessId, anchor: Option<CodeLevel>) -> bool {
        let Some(access) = subject.costs().and_then(|costs| costs.accesses.get(id)) else {
            return false;
        };
        self.anchor = anchor;
        self.set(
            subject,
            Marks::of_counted(subject, BTreeSet::from([access.code_line()])),
            Some(id),
        );
        true
    }

    pub fn anchor_at(&mut self, level: Option<CodeLevel>) {
        self.anchor = level;
    }

    /// Marks what goes with `target`, and selects the costliest access there.
    pub fn point_at(&mut self, subject: &Subject, target: &Target<'_>) {
        let marks = match *target {
            Target::SourceLine(file, line) => {
                let [ir, asm] = [CodeLevel::Ir, CodeLevel::Asm].map(|level| {
                    let lines = subject.links(level).map(|links| links.of_source(file, line));
                    BTreeSet::from_iter(lines.into_iter().flatten().copied())
                });
                Marks::new(subject, &ir | &origins_of(subject, CodeLevel::Asm, &asm), asm)
            }
            Target::Line(CodeLevel::Ir, line) => {
                let asm = subject.links(CodeLevel::Asm).map(|links| links.of_origin(line));
                Marks::new(subject, [line].into(), asm.into_iter().flatten().copied().collect())
            }
            Target::Line(CodeLevel::Sass, line) => Marks::of_sass(subject, [line].into()),
            Target::Line(_, line) => Marks::of_asm(subject, [line].into()),
            Target::Accesses(ids) => {
                let line = |&id: &AccessId| Some(subject.costs()?.accesses[id].code_line());
                Marks::of_counted(subject, ids.iter().filter_map(line).collect())
            }
            Target::Nothing => Marks::default(),
        };
        let index = subject.index();
        let candidates = match *target {
            Target::Accesses(ids) => ids.to_vec(),
            Target::Line(CodeLevel::Sass, line) if subject.counted_level() == CodeLevel::Sass => {
                index.on_sass_line.get(&line).cloned().unwrap_or_default()
            }
            _ => marks
                .asm
                .iter()
                .filter_map(|line| index.on_line.get(line))
                .flatten()
                .copied()
                .collect(),
        };
        let costliest =
            candidates.into_iter().min_by_key(|&id| index.rank(id).unwrap_or(usize::MAX));
        self.set(subject, marks, costliest);
    }

    fn set(&mut self, subject: &Subject, marks: Marks, access: Option<AccessId>) {
        if self.access.is_some() && self.access != access {
            self.moment.iteration = None;
        }
        (self.marks, self.access) = (marks, access);
        let place = self
            .access(subject)
            .and_then(|own| subject.place_of(own))
            .filter(|_| subject.depth().is_some());
        self.marks.spans.extend(place.cloned());
    }
}

/// Keeping the user's place while builds and costs change.
impl Selection {
    /// Where the user is, if that is at an access, whose line numbers the next build may change.
    pub fn bookmark(&self, subject: &Subject) -> Option<Seek> {
        let access = self.access(subject).filter(|_| self.anchor != Some(CodeLevel::Source))?;
        let earlier = subject.costs()?.accesses[..self.access?].iter();
        let earlier = earlier.filter(|other| kind(other) == kind(access));
        let line = source_line(access);
        let nth_on_line = earlier.clone().filter(|other| source_line(other) == line).count();
        let (nth, is_unchosen) = (earlier.count(), self.access == self.opened_on);
        Some(Seek::Like { kind: kind(access), line, nth_on_line, nth, is_unchosen })
    }

    /// Lets go of an access of a build that is no longer shown.
    pub fn leave_build(&mut self, bookmark: Option<Seek>) {
        (self.access, self.seek) = (None, self.seek.take().or(bookmark));
        self.opened_on = None;
    }

    /// The accesses of SASS are others than those of its PTX. A cursor in code stays put.
    pub fn leave_costs(&mut self, bookmark: Option<Seek>) {
        self.leave_build(bookmark.filter(|_| self.anchor.is_none()));
    }

    pub fn leave_kernel(&mut self) {
        *self = Selection { shows_origins: self.shows_origins, ..Selection::default() };
    }

    /// The user has gone elsewhere meanwhile.
    pub fn stop_seeking(&mut self) {
        self.seek = None;
    }

    pub fn unmark(&mut self) {
        self.marks = Marks::default();
    }

    /// The access to select in costs that have just come, unless the anchor's cursor decides.
    pub fn take_sought(&mut self, costs: &Costs, index: &Index) -> Option<AccessId> {
        let fault = costs
            .findings
            .iter()
            .filter(|own| own.is_fault())
            .find_map(|own| own.accesses.first().copied());
        let costliest = fault.or(index.costliest());
        match self.seek.take() {
            None if self.anchor.is_some() => None,
            // Races and overruns are found after the first answer.
            None if fault.is_some() && self.access == self.opened_on => {
                self.opened_on = fault;
                fault
            }
            None => self.access.filter(|&id| id < costs.accesses.len()).or(costliest),
            Some(Seek::Costliest) => {
                self.opened_on = costliest;
                costliest
            }
            Some(Seek::Like { kind: wanted, line, nth_on_line, nth, is_unchosen }) => {
                let all = costs.accesses.iter_enumerated();
                let alike = all.filter(|(_, access)| kind(access) == wanted);
                let on_line = alike.clone().filter(|(_, access)| source_line(access) == line);
                let found = on_line.take(nth_on_line + 1).last().or(alike.take(nth + 1).last());
                let is_wasteful =
                    |&id: &AccessId| fault.is_some() || costs.accesses[id].waste() > 1.0;
                let worse = costliest.filter(|own| is_unchosen && is_wasteful(own));
                let sought = worse.or(found.map(|(id, _)| id)).or(costliest);
                self.opened_on = sought.filter(|_| is_unchosen);
                sought
            }
        }
    }
}
