//! The operations in which lanes look at each other.

use super::value::{Origin, Symbols, Value};
use super::{Presence, eval};
use crate::isa::{Across, LANES, Mask, lanes_of, mask_where};

pub fn compute(
    func: Across,
    value: &Value,
    among: &Value,
    lanes: Presence,
    line: u32,
    symbols: &mut Symbols,
) -> Value {
    let active = lanes.may;
    let doubtful = [value, among].into_iter().find(|operand| !operand.is_known(active));
    let origin = doubtful.map_or(Origin { line, is_from_global: false }, |operand| operand.origin);
    let is_one_group = among.is_same(active);

    if let Across::Gather = func {
        let source = |lane: usize| among.lanes[lane] as usize % LANES;
        let from = |mask: Mask| mask_where(|lane| mask >> source(lane) & 1 != 0) & !among.unknown;
        // What a lane gets from one that takes no part is not defined.
        let gathered = Value {
            lanes: std::array::from_fn(|lane| value.lanes[source(lane)]),
            is_flat: false,
            unknown: !from(active & !value.unknown),
            common: from(active & value.common),
            origin,
            ..*value
        };
        let is_broadcast = is_one_group && !gathered.has_shape(active);
        return if is_broadcast { Value::unknown(origin, true, symbols) } else { gathered };
    }

    let voters_are_known = lanes.unsure() == 0 || (lanes.together && lanes.sure == 0);
    if doubtful.is_some() || !voters_are_known {
        let origin =
            if doubtful.is_some() { origin } else { Origin { line: lanes.origin, ..origin } };
        return Value::unknown(origin, is_one_group && !matches!(func, Across::Match), symbols);
    }
    let truth = value.truth();
    Value::known(std::array::from_fn(|lane| {
        let group = active & among.lanes[lane] as Mask;
        match func {
            Across::Match => {
                (group & mask_where(|other| value.lanes[other] == value.lanes[lane])).into()
            }
            Across::Reduce(func, ty) => {
                let values = lanes_of(group).map(|other| value.lanes[other]);
                values.reduce(|a, b| eval::once(func, ty, a, b, 0)).unwrap_or(0)
            }
            Across::Ballot | Across::Gather => (group & truth).into(),
        }
    }))
}
