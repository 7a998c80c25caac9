//! News from the session and from others, and the following of a partner.

use super::App;
use crate::session::share::{News, Position};
use crate::ui::tui::pair::{HOST, Pair, Role};
use crate::ui::tui::panes::Code;
use crate::ui::tui::selection::Moment;
use crate::ui::tui::subject::CodeLevel;

impl App {
    pub fn position(&self) -> Position {
        let Moment { warp, iteration } = self.selection.moment;
        Position {
            pipeline: self.subject.pipeline(),
            kernel: self.subject.kernel_index(),
            pane: self.focus,
            line: self.panes[self.focus].code().and_then(Code::line_at_cursor),
            access: self.selection.id(),
            moment: (warp, iteration),
            is_following: self.pair.leader.is_some(),
        }
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Watching(file) => {
                self.subject.start_over(file);
                (self.pair, self.asked) = (Pair::new(Role::Guest), None);
            }
            News::Update(update) => self.take(update),
            News::Moved(who, Some(position)) => _ = self.pair.others.insert(who, position),
            News::Moved(who, None) => {
                self.pair.others.remove(&who);
                self.pair.leader.take_if(|own| *own == who);
            }
        }
        self.follow_leader();
    }

    /// There will be no more news, for this reason.
    pub fn strand(&mut self, why: &'static str) {
        self.pair = Pair::new(Role::Stranded(why));
        self.subject.stop_waiting();
    }

    /// Whoever has moved by themselves stops following.
    pub(super) fn note_move_from(&mut self, before: Position) {
        let now = Position { is_following: before.is_following, ..self.position() };
        self.pair.leader.take_if(|_| before != now);
    }

    /// A guest has only its host to follow, and a host goes through its guests.
    pub(super) fn toggle_following(&mut self) {
        let Pair { role, others, leader } = &mut self.pair;
        let is_next =
            |&who: &usize| Some(who) > *leader && (who == HOST || matches!(role, Role::Host(_)));
        *leader = others.keys().copied().find(is_next);
        if others.is_empty() {
            self.notify("there is nobody to follow: `--share` lets a partner attach");
        }
        self.follow_leader();
    }

    fn follow_leader(&mut self) {
        let leader = self.pair.leader.and_then(|who| self.pair.others.get(&who));
        let Some(&leader) = leader.filter(|own| !own.is_following) else { return };
        let has_kernel = self.subject.build().is_some_and(|own| leader.kernel < own.kernels.len());
        if leader == (Position { is_following: false, ..self.position() }) || !has_kernel {
            return;
        }
        if leader.pipeline != self.subject.pipeline() {
            self.changing_build(|subject| subject.set_pipeline(leader.pipeline));
        }
        if leader.kernel != self.subject.kernel_index() {
            self.switch_kernel(leader.kernel);
        }
        if self.panes.get(leader.pane).is_some_and(|pane| pane.is_closed()) {
            self.toggle_pane(leader.pane);
        }
        self.focus =
            Some(leader.pane).filter(|own| self.shown_panes().contains(own)).unwrap_or(self.home());
        let code = self.panes[self.focus].code().filter(|_| self.focus == leader.pane);
        let row = code.zip(leader.line).and_then(|(code, line)| code.document.row_of(line));
        match (row, leader.access) {
            (Some(row), _) => {
                self.panes[self.focus].viewport().go_to(row);
                self.lead(self.focus);
            }
            (None, Some(access)) => self.select(access),
            (None, None) => {}
        }
        self.selection.stop_seeking();
        self.selection.moment = Moment { warp: leader.moment.0, iteration: leader.moment.1 };
    }

    /// The lines of a pane that someone else's cursor is on.
    pub(super) fn lines_of_others(&self, pane: usize) -> Vec<u32> {
        let (subject, is_asm) = (&self.subject, self.level_of(pane) == Some(CodeLevel::Asm));
        let line = |other: &Position| {
            let access =
                other.access.filter(|_| is_asm).and_then(|id| subject.costs()?.accesses.get(id));
            other.line.filter(|_| other.pane == pane).or(access.map(|access| access.asm_line))
        };
        let is_here = |other: &&Position| {
            (other.pipeline, other.kernel) == (subject.pipeline(), subject.kernel_index())
        };
        self.pair.others.values().filter(is_here).filter_map(line).collect()
    }

    /// `guest 1 at copy, PTX line 31`, for each of the others.
    pub(super) fn whereabouts(&self) -> Vec<String> {
        let describe = |(&who, other): (&usize, &Position)| {
            let who = if who == HOST { "host".to_owned() } else { format!("guest {who}") };
            let kernel = self.subject.build().and_then(|build| build.kernels.get(other.kernel));
            let kernel = kernel.map_or("", |kernel| &kernel.short_name);
            let pane = self.panes.get(other.pane).map_or("", |pane| pane.name(&self.subject));
            let line = other.line.map_or(String::new(), |line| format!(" line {line}"));
            format!("{who} at {kernel}, {pane}{line}")
        };
        self.pair.others.iter().map(describe).collect()
    }
}
