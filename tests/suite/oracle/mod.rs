//! Random kernels against a naive oracle that shares no code with the engine.
//!
//! The oracle runs the kernel's tree one thread at a time, and only afterwards groups the threads'
//! accesses into requests, by instruction and loop counters.

mod blocks;
mod hip;
mod kernel;
mod loops;
mod naive;
mod operations;
mod ptx;
mod sass;

use fastrand::Rng;

use crate::support::*;
use kernel::{Kernel, Space};
use naive::Chip;
use serde_json::{Value, json};

/// Random kernels have all of these, and trying their advice would take most of the time.
const UNADVISED: [&str; 7] = [
    "--allow=not-vectorized",
    "--allow=bank-conflict",
    "--allow=repeated-access",
    "--allow=generic-address",
    "--allow=local-memory",
    "--allow=read-only-path",
    "--allow=register-spill",
];

const KERNELS_IN_A_FILE: usize = 25;

const SM_80: Chip = Chip { name: "sm_80", lanes: 32, granule: 32 };
const GFX900: Chip = Chip { name: "gfx900", lanes: 64, granule: 64 };
const GFX942: Chip = Chip { name: "gfx942", lanes: 64, granule: 128 };
const GFX950: Chip = Chip { name: "gfx950", ..GFX942 };
const GFX1030: Chip = Chip { name: "gfx1030", lanes: 32, granule: 128 };
const GFX1100: Chip = Chip { name: "gfx1100", ..GFX1030 };
const GFX1101: Chip = Chip { name: "gfx1101", ..GFX1030 };
const GFX1151: Chip = Chip { name: "gfx1151", ..GFX1030 };
const GFX1200: Chip = Chip { name: "gfx1200", ..GFX1030 };
const GFX1201: Chip = Chip { name: "gfx1201", ..GFX1030 };

/// Each chip, with the seeds of its files of kernels. Near twins share out the seeds, and a chip
/// that differs from another only in its name has one.
const SEEDS: [(Chip, std::ops::Range<u64>); 10] = [
    (SM_80, 0..16),
    (GFX900, 0..12),
    (GFX942, 0..10),
    (GFX950, 10..16),
    (GFX1030, 12..16),
    (GFX1100, 0..8),
    (GFX1101, 8..9),
    (GFX1151, 9..12),
    (GFX1200, 9..10),
    (GFX1201, 10..16),
];

/// For each kernel, its text and the row of each of its accesses.
fn inspect(chip: Chip, kernels: &[Kernel]) -> Vec<(String, Vec<Value>)> {
    let (scratch, is_amd) = (Scratch::new(), chip.name != SM_80.name);
    let write = if is_amd { hip::source } else { ptx::source };
    let texts: Vec<String> =
        (0..).zip(kernels).map(|(index, kernel)| write(kernel, &format!("k{index}"))).collect();
    let head =
        if is_amd { [hip::HEAD, operations::STRUCT, "\n"].concat() } else { ptx::HEAD.to_owned() };
    let whole = head + &texts.concat();
    if !is_amd {
        scratch.assemble(&whole, "sm_80");
    }
    let file = scratch.file(if is_amd { "random.hip" } else { "random.ptx" }, &whole);
    let report = report(&file, &[&["--arch", chip.name][..], &UNADVISED].concat());
    let lines = Vec::from_iter(whole.lines());
    let rows = |(kernel, found): (&Kernel, &Value)| {
        let row_of = |access: usize| {
            let mark = ptx::mark(found["name"].as_str().unwrap(), access);
            let mut own = items(&found["accesses"]).iter().filter(|row| match is_amd {
                true => row["source"]["line"] == hip::FIRST_LINE + access,
                false => lines[number(&row["asm_line"]) as usize - 1].ends_with(&mark),
            });
            // The compiler drops an access that it can prove is never reached.
            let dropped = json!({
                "certainty": "unreached", "requests": 0, "requests_low": 0,
                "cost": {"low": 0, "high": 0}, "ideal": 0,
            });
            let first = own.next().cloned().or(is_amd.then_some(dropped)).unwrap();
            assert_eq!(own.next(), None, "the compiler copied an access");
            first
        };
        (0..kernel.accesses.len()).map(row_of).collect()
    };
    assert_eq!(items(&report["kernels"]).len(), kernels.len());
    texts.into_iter().zip(kernels.iter().zip(items(&report["kernels"])).map(rows)).collect()
}

/// Calls `check` with each instruction's row and, for each set of data, its true requests, cost and
/// ideal.
fn compare(
    chip: Chip,
    seeds: std::ops::Range<u64>,
    reads_data: bool,
    mut check: impl FnMut(&Value, [f64; 3]) -> bool,
) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let mut kernels: Vec<Kernel> =
            (0..KERNELS_IN_A_FILE).map(|_| Kernel::random(&mut rng, reads_data)).collect();
        // These chips have no wider access to scratch memory.
        let is_narrow = [GFX900.name, GFX1030.name].contains(&chip.name);
        let accesses = kernels.iter_mut().flat_map(|kernel| &mut kernel.accesses);
        accesses
            .filter(|access| is_narrow && access.space == Space::Local)
            .for_each(|access| access.bytes = access.bytes.min(4));
        for (kernel, (text, rows)) in kernels.iter().zip(inspect(chip, &kernels)) {
            for data in 0..if reads_data { 6 } else { 1 } {
                for (index, (row, truth)) in
                    rows.iter().zip(naive::costs(chip, kernel, data)).enumerate()
                {
                    assert!(
                        check(row, truth),
                        "{}, seed {seed}, data {data}, access {index}: {truth:?} against {row}\n\
                         {text}",
                        chip.name
                    );
                }
            }
        }
    }
}

fn is_exactly(row: &serde_json::Value, [requests, cost, ideal]: [f64; 3]) -> bool {
    let is = |mean: &serde_json::Value, sum: f64| (number(mean) * requests - sum).abs() < 1e-6;
    row["certainty"] == if requests == 0.0 { "unreached" } else { "exact" }
        && [&row["requests"], &row["requests_low"]].map(number) == [requests; 2]
        && is(&row["cost"]["low"], cost)
        && is(&row["cost"]["high"], cost)
        && is(&row["ideal"], ideal)
}

/// Whether the row is exact and right, or else a range that holds the truth.
fn holds(row: &Value, truth @ [requests, cost, _]: [f64; 3]) -> bool {
    let Some(reason) = row["reason"].as_str() else { return is_exactly(row, truth) };
    let (low, high) = (number(&row["cost"]["low"]) - 1e-9, number(&row["cost"]["high"]) + 1e-9);
    (requests == 0.0 || (low..=high).contains(&(cost / requests)))
        && number(&row["requests_low"]) <= requests
        && (requests <= number(&row["requests"]) || reason.contains("its loop ends on"))
}

#[test]
fn every_instruction_costs_what_the_oracle_says() {
    for (chip, seeds) in SEEDS {
        let (mut reached, mut bounded, files) = (0, 0, seeds.clone().count());
        compare(chip, seeds, false, |row, truth| {
            reached += usize::from(truth[0] > 0.0);
            bounded += usize::from(row["certainty"] == "bounded");
            holds(row, truth)
        });
        // AMD's back end leaves garbage in bits that it has no use for, and we don't follow single
        // bits.
        let allowed = if chip.name == SM_80.name { 0 } else { reached / 100 };
        let is_enough = reached > 60 * files;
        assert!(is_enough && bounded <= allowed, "{}: {bounded} of {reached}", chip.name);
    }
}

#[test]
fn a_range_holds_the_true_cost_for_any_data() {
    let of_amd = [GFX900, GFX942, GFX950, GFX1030, GFX1100, GFX1151, GFX1201].map(|own| (own, 2));
    for (chip, files) in [(SM_80, 16)].into_iter().chain(of_amd) {
        let mut bounded = 0;
        compare(chip, 100..100 + files, true, |row, truth| {
            bounded += usize::from(row["certainty"] == "bounded");
            holds(row, truth)
        });
        assert!(bounded > 500, "{bounded}");
    }
}
