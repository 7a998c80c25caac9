//! Random kernels against a naive oracle that shares no code with the engine.
//!
//! The oracle runs the kernel's tree one thread at a time, and only afterwards groups the threads'
//! accesses into requests, by instruction and loop counters.

mod kernel;
mod naive;

use fastrand::Rng;

use crate::support::*;
use kernel::Kernel;

const KERNELS_IN_A_FILE: usize = 25;

/// Calls `check` with each instruction's row and, for each set of data, its true requests, cost and ideal.
fn compare(
    seeds: std::ops::Range<u64>,
    reads_data: bool,
    mut check: impl FnMut(&serde_json::Value, [f64; 3]) -> bool,
) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let kernels: Vec<Kernel> =
            (0..KERNELS_IN_A_FILE).map(|_| Kernel::random(&mut rng, reads_data)).collect();
        let texts: Vec<String> = kernels
            .iter()
            .enumerate()
            .map(|(index, kernel)| kernel.ptx(&format!("k{index}")))
            .collect();
        let scratch = Scratch::new();
        let ptx = format!(".version 8.0\n.target sm_80\n.address_size 64\n{}", texts.concat());
        scratch.assemble(&ptx, "sm_80");
        let report = report(&scratch.file("random.ptx", ptx), &[]);
        for ((kernel, found), text) in kernels.iter().zip(items(&report["kernels"])).zip(&texts) {
            for data in 0..if reads_data { 6 } else { 1 } {
                let (rows, truths) = (items(&found["accesses"]), naive::costs(kernel, data));
                assert_eq!(rows.len(), truths.len());
                for (index, (row, truth)) in rows.iter().zip(truths).enumerate() {
                    assert!(
                        check(row, truth),
                        "seed {seed}, data {data}, access {index}: {truth:?} against {row}\n{text}"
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
    let mut reached = 0;
    compare(0..16, false, |row, truth| {
        reached += usize::from(truth[0] > 0.0);
        is_exactly(row, truth)
    });
    assert!(reached > 1000, "{reached}");
}

#[test]
fn a_range_holds_the_true_cost_for_any_data() {
    let mut bounded = 0;
    compare(100..116, true, |row, truth @ [requests, cost, _]| {
        let Some(reason) = row["reason"].as_str() else { return is_exactly(row, truth) };
        bounded += 1;
        let (low, high) = (number(&row["cost"]["low"]) - 1e-9, number(&row["cost"]["high"]) + 1e-9);
        (requests == 0.0 || (low..=high).contains(&(cost / requests)))
            && number(&row["requests_low"]) <= requests
            && (requests <= number(&row["requests"]) || reason.contains("its loop ends on"))
    });
    assert!(bounded > 1000, "{bounded}");
}
