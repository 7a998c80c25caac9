//! Follows a bad address back to an argument, by running its warp again with other values.

use super::Evidence;
use crate::analysis::measure::Effort;
use crate::lir::Op;
use crate::model::AccessId;
use crate::sim::{Engine, Launch, Request};

const MOST_SUSPECTS: usize = 6;

pub struct Culprit {
    pub name: String,
    pub value: i64,
    pub is_pointer: bool,
}

impl Evidence<'_> {
    /// The arguments that an access's address is computed from, the nearest first.
    fn suspects(&self, access: AccessId) -> Vec<usize> {
        let mut found = Vec::new();
        for step in self.program.origins(self.located(access).at.base, |_| true) {
            if let Op::Argument { index, .. } = step.op
                && self.launch.arguments[index] != 0
                && !found.contains(&index)
            {
                found.push(index);
            }
        }
        found.truncate(if self.effort == Effort::Glance { 0 } else { MOST_SUSPECTS });
        found
    }

    /// The first argument with which, once it is `changed`, the warp's requests are all `as_hoped`.
    pub(super) fn culprit(
        &self,
        (access, warp): (AccessId, u64),
        changed: impl Fn(u64) -> u64,
        as_hoped: impl Fn(&Request<'_>) -> bool,
    ) -> Option<Culprit> {
        let (site, most_steps) =
            (self.site(access), if self.effort == Effort::Quick { 5_000 } else { 50_000 });
        let index = self.suspects(access).into_iter().find(|&index| {
            let mut launch = Launch::clone(self.launch);
            launch.arguments[index] = changed(launch.arguments[index]);
            let mut verdict = None;
            if launch != *self.launch {
                Engine::new(self.program, &launch).run(warp, most_steps, |request| {
                    if request.site == site && !request.is_extra {
                        *verdict.get_or_insert(true) &= request.unknown == 0 && as_hoped(request);
                    }
                });
            }
            verdict == Some(true)
        })?;
        let argument = &self.program.arguments[index];
        let known = self.kernel.parameters.get(argument.parameter).filter(|own| !own.is_empty());
        let name = known.cloned().unwrap_or(format!("arg {}", argument.parameter));
        let member = self.kernel.member_at(argument.parameter, argument.offset);
        Some(Culprit {
            name: member.unwrap_or(
                argument.offset.map_or(name.clone(), |offset| format!("{name}+{offset}")),
            ),
            value: argument.ty.integer(self.launch.arguments[index]) as i64,
            is_pointer: argument.is_pointer,
        })
    }

    /// The argument that keeps a request's first lanes off a multiple of `bytes`, and the number
    /// that it would have to be a multiple of.
    pub(super) fn misaligner(
        &self,
        at: (AccessId, u64),
        bytes: u64,
        lanes: usize,
    ) -> Option<(Culprit, u64)> {
        let is_aligned = |request: &Request<'_>| {
            let mut own = crate::lir::lanes_of(request.lanes.may).take(lanes);
            own.all(|lane| request.addresses[lane].is_multiple_of(bytes))
        };
        let rounded = |unit: u64| {
            let changed = |value: u64| value.wrapping_add(unit - 1) & !(unit - 1);
            Some((self.culprit(at, changed, is_aligned)?, unit))
        };
        let whole = rounded(bytes)?;
        (1..bytes.ilog2()).find_map(|bits| rounded(1 << bits)).or(Some(whole))
    }

    /// An access's line of the source, and its place in that.
    pub(super) fn source_line(&self, access: AccessId) -> Option<(&str, usize)> {
        let span = self.costs.accesses[access].source.as_ref()?;
        let source = self.build.sources.iter().find(|own| own.path == span.file)?;
        let line = source.text.lines().nth((span.line as usize).checked_sub(1)?)?;
        Some((line, (span.column as usize).saturating_sub(1)))
    }

    /// The name of the array that an access subscripts, where the source leaves no doubt.
    pub(super) fn subscripted(&self, access: AccessId) -> Option<&str> {
        let (line, column) = self.source_line(access)?;
        let is_apart = |c: char| !c.is_alphanumeric() && c != '_';
        // A store is placed at its `=`.
        let text = match line.get(column..)? {
            rest if rest.starts_with('=') => line.trim_start(),
            rest => rest,
        };
        let (name, rest) = text.split_at(text.find(is_apart)?);
        (rest.starts_with('[') && !name.is_empty() && self.build.ir.is_some()).then_some(name)
    }
}

impl std::fmt::Display for Culprit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.is_pointer {
            true => write!(f, "`{}`, which starts {} bytes in,", self.name, self.value),
            false => write!(f, "`{}` = {}", self.name, self.value),
        }
    }
}
