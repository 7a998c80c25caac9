//! The operations in which lanes look at each other.

use super::Presence;
use super::value::{Origin, Symbols, Value};
use crate::lir::{Across, eval, lanes_of, mask_where};
use crate::model::Mask;

pub fn compute<const N: usize>(
    func: Across,
    value: &Value<N>,
    among: &Value<N>,
    lanes: Presence,
    line: u32,
    symbols: &mut Symbols,
) -> Value<N> {
    let active = lanes.may;
    let doubtful = [value, among].into_iter().find(|operand| !operand.is_known(active));
    let origin = doubtful.map_or(Origin { line, is_from_global: false }, |operand| operand.origin);
    let is_one_group = among.is_same(active);

    if let Across::Gather = func {
        let source = |lane: usize| among.lanes[lane] as usize % N;
        let from =
            |mask: Mask| mask_where::<N>(|lane| mask >> source(lane) & 1 != 0) & !among.unknown;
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

    let first = active & active.wrapping_neg();
    match func {
        Across::Any | Across::First if value.is_same(active) => return value.clone(),
        Across::Any if value.truth() & lanes.sure != 0 => return Value::flat(1),
        Across::First if first & lanes.sure & !value.unknown != 0 => {
            return Value::flat(value.first(first));
        }
        _ => {}
    }
    let voters_are_known = lanes.unsure() == 0 || (lanes.together && lanes.sure == 0);
    if doubtful.is_some() || !voters_are_known {
        let origin =
            if doubtful.is_some() { origin } else { Origin { line: lanes.origin, ..origin } };
        return Value::unknown(origin, is_one_group && !matches!(func, Across::Match), symbols);
    }
    let truth = value.truth();
    Value::known(std::array::from_fn(|lane| {
        let group = active & among.lanes[lane];
        match func {
            Across::Match => {
                group & mask_where::<N>(|other| value.lanes[other] == value.lanes[lane])
            }
            Across::Reduce(func, ty) => {
                let values = lanes_of(group).map(|other| value.lanes[other]);
                values.reduce(|a, b| eval::once(func, ty, a, b, 0)).unwrap_or(0)
            }
            Across::Any => u64::from(active & truth != 0),
            Across::First => value.first(first),
            Across::Ballot | Across::Gather => group & truth,
        }
    }))
}
