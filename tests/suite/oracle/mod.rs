//! Random kernels against a naive oracle that shares no code with the engine.
//!
//! The oracle runs the kernel's tree one thread at a time, and only afterwards groups the threads'
//! accesses into requests, by instruction and loop counters.

mod hip;
mod kernel;
mod naive;

use fastrand::Rng;

use crate::support::*;
use kernel::{Kernel, Space};
use naive::Chip;
use serde_json::{Value, json};

const KERNELS_IN_A_FILE: usize = 25;

const SM_80: Chip = Chip { name: "sm_80", lanes: 32, granule: 32 };
const GFX900: Chip = Chip { name: "gfx900", lanes: 64, granule: 64 };
const GFX942: Chip = Chip { name: "gfx942", lanes: 64, granule: 128 };
const GFX1100: Chip = Chip { name: "gfx1100", lanes: 32, granule: 128 };

/// For each kernel, its text and the row of each of its accesses.
fn inspect(chip: Chip, kernels: &[Kernel]) -> Vec<(String, Vec<Value>)> {
    let (scratch, is_amd) = (Scratch::new(), chip.name != SM_80.name);
    let write = if is_amd { hip::source } else { Kernel::ptx };
    let texts: Vec<String> =
        (0..).zip(kernels).map(|(index, kernel)| write(kernel, &format!("k{index}"))).collect();
    let file = if is_amd {
        scratch.file("random.hip", hip::HEAD.to_owned() + &texts.concat())
    } else {
        let ptx = format!(".version 8.0\n.target sm_80\n.address_size 64\n{}", texts.concat());
        scratch.assemble(&ptx, "sm_80");
        scratch.file("random.ptx", ptx)
    };
    let report = report(&file, &["--arch", chip.name]);
    let rows = |(kernel, found): (&Kernel, &Value)| {
        let rows = items(&found["accesses"]);
        let on_its_line = |number: usize| {
            // The compiler drops an access that it can prove is never reached.
            let dropped = json!({"certainty": "unreached", "requests": 0, "requests_low": 0, "cost": {"low": 0, "high": 0}, "ideal": 0});
            let mut own =
                rows.iter().filter(|row| row["source"]["line"] == hip::FIRST_LINE + number);
            let first = own.next().cloned().unwrap_or(dropped);
            assert_eq!(own.next(), None, "the compiler copied an access");
            first
        };
        assert!(is_amd || rows.len() == kernel.accesses.len());
        if is_amd { (0..kernel.accesses.len()).map(on_its_line).collect() } else { rows.to_vec() }
    };
    assert_eq!(items(&report["kernels"]).len(), kernels.len());
    texts.into_iter().zip(kernels.iter().zip(items(&report["kernels"])).map(rows)).collect()
}

/// Calls `check` with each instruction's row and, for each set of data, its true requests, cost and ideal.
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
        // This chip has no wider access to scratch memory.
        let accesses = kernels.iter_mut().flat_map(|kernel| &mut kernel.accesses);
        accesses
            .filter(|access| chip.name == GFX900.name && access.space == Space::Local)
            .for_each(|access| access.bytes = access.bytes.min(4));
        for (kernel, (text, rows)) in kernels.iter().zip(inspect(chip, &kernels)) {
            for data in 0..if reads_data { 6 } else { 1 } {
                for (index, (row, truth)) in
                    rows.iter().zip(naive::costs(chip, kernel, data)).enumerate()
                {
                    assert!(
                        check(row, truth),
                        "{}, seed {seed}, data {data}, access {index}: {truth:?} against {row}\n{text}",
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

#[test]
fn every_instruction_costs_what_the_oracle_says() {
    for chip in [SM_80, GFX900, GFX942, GFX1100] {
        let mut reached = 0;
        compare(chip, 0..16, false, |row, truth| {
            reached += usize::from(truth[0] > 0.0);
            is_exactly(row, truth)
        });
        assert!(reached > 1000, "{reached}");
    }
}

#[test]
fn a_range_holds_the_true_cost_for_any_data() {
    for (chip, files) in [(SM_80, 16), (GFX900, 4), (GFX942, 4), (GFX1100, 4)] {
        let mut bounded = 0;
        compare(chip, 100..100 + files, true, |row, truth @ [requests, cost, _]| {
            let Some(reason) = row["reason"].as_str() else { return is_exactly(row, truth) };
            bounded += 1;
            let (low, high) =
                (number(&row["cost"]["low"]) - 1e-9, number(&row["cost"]["high"]) + 1e-9);
            (requests == 0.0 || (low..=high).contains(&(cost / requests)))
                && number(&row["requests_low"]) <= requests
                && (requests <= number(&row["requests"]) || reason.contains("its loop ends on"))
        });
        assert!(bounded > 1000, "{bounded}");
    }
}
