//! The buffers whose contents a range rests on.

use std::collections::HashMap;

use super::rows::Names;
use crate::analysis::launch::shown_name;
use crate::analysis::measure::{Measurement, Tally, Uncertainty};
use crate::base::names;
use crate::lir::Op;
use crate::lir::address::Buffer;
use crate::model::{Direction, Lack, Space};
use crate::sim::Launch;

/// Of loads, each at an index that the one before it gave.
const LONGEST_CHAIN: usize = 8;

pub struct Lacks<'a> {
    names: &'a Names<'a>,
    measured: &'a Measurement,
    /// For the line of a load from shared memory, that of what was stored there.
    relayed: &'a HashMap<u32, u32>,
    given: Vec<Buffer>,
    /// By line: a load's site, and the bytes of one of its elements.
    loads: HashMap<u32, (usize, u32)>,
}

/// The lines whose unknown results make a tally a range.
fn origins(tally: &Tally) -> impl Iterator<Item = u32> {
    let of_address = match tally.uncertainty {
        Some(Uncertainty::Address(line) | Uncertainty::Base(line)) => Some(line),
        _ => None,
    };
    [of_address, tally.open_loop, tally.open_branch].into_iter().flatten()
}

impl<'a> Lacks<'a> {
    pub fn new(
        names: &'a Names<'a>,
        launch: &Launch,
        measured: &'a Measurement,
        relayed: &'a HashMap<u32, u32>,
    ) -> Self {
        let program = names.program;
        let given = launch.contents.0.iter().filter(|own| own.values.is_some());
        let given = given.filter_map(|own| Some(own.target.find(program, launch)?.0)).collect();
        let sites = program
            .sites
            .iter()
            .enumerate()
            .filter(|(_, own)| own.direction == Direction::Load && own.has_lanes());
        let mut loads = HashMap::from_iter(sites.map(|(site, own)| (own.line, (site, 4))));
        for step in program.steps() {
            if let (Op::Read { ty, .. }, Some((_, bytes))) = (step.op, loads.get_mut(&step.line)) {
                *bytes = ty.bits / 8;
            }
        }
        Lacks { names, measured, relayed, given, loads }
    }

    fn name(&self, buffer: Buffer) -> Option<String> {
        let program = self.names.program;
        Some(match buffer {
            Buffer::Argument(index) => shown_name(&program.arguments[index], self.names.kernel),
            Buffer::Global(index) => names::variable(&program.globals[index]),
            Buffer::Variable(index) => {
                let variable = &program.variables[index];
                (variable.space == Space::Const && variable.symbol != "parameters").then_some(())?;
                names::variable(&variable.symbol)
            }
        })
    }

    /// The buffers to give, and the words for that or for why giving them would not help.
    pub fn of(&self, tally: &Tally) -> (Vec<Lack>, Option<String>) {
        let (mut lacks, mut obstacle) = (Vec::<Lack>::new(), None);
        let mut lines = Vec::from_iter(origins(tally));
        for next in 0..LONGEST_CHAIN {
            let Some(&line) = lines.get(next) else { break };
            let mut further = Vec::from_iter(self.relayed.get(&line).copied());
            let (tallies, bytes) = self
                .loads
                .get(&line)
                .map_or((&[][..], 0), |&(site, bytes)| (&self.measured.tallies[site][..], bytes));
            for load in tallies {
                further.extend(origins(load));
                let Some((buffer, name)) = load.buffer.and_then(|own| Some((own, self.name(own)?)))
                else {
                    continue;
                };
                if !matches!(buffer, Buffer::Variable(_))
                    && self.names.program.reach().may_write(buffer)
                {
                    obstacle.get_or_insert(format!(
                        "it rests on `{name}`, which the kernel may overwrite"
                    ));
                } else if !self.given.contains(&buffer) {
                    lacks.extend(
                        lacks.iter().all(|own| own.name != name).then_some(Lack { name, bytes }),
                    );
                } else if origins(load).next().is_none() {
                    obstacle.get_or_insert(format!(
                        "it rests on a part of `{name}` that was not given"
                    ));
                }
            }
            further.retain(|own| !lines.contains(own));
            lines.extend(further);
        }
        let list = |each: fn(&Lack) -> String, between: &str| {
            Vec::from_iter(lacks.iter().map(each)).join(between)
        };
        let advice = (!lacks.is_empty()).then(|| {
            let flags = list(|own| format!("--data {}=FILE.npy", own.name), " ");
            format!("it rests on {}: give {flags}", list(|own| format!("`{}`", own.name), " and "))
        });
        (lacks, obstacle.or(advice))
    }
}
