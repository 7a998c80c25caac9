//! Runs each file of `tests/kernels`, and checks the expectations written in it.
//!
//! `// expect: CLAIM; CLAIM` is about its own line, and `// expect(KERNEL): ...` about a kernel.
//! Before the colon may stand the builds that it holds for, of `clang`, `stock` and `nvcc`.
//! A claim is an operation and a space, and then one of:
//!
//! | `4 1-32 16/4 2x8` | the costs of a request that occur: a range, with an ideal, with a count |
//! | `includes 4`, `some`, `none` | one of them; whether there are any |
//! | `total 48`, `footprint 5` | for the mean warp |
//! | `launch 2 10 6` | requests, cost and ideal over the launch |
//! | `crowd 32` | lanes on one address |
//!
//! `warns of ID` claims a warning of a kernel, and `warns only ID ID` lists them all, in order of id.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::support::*;

fn has_cost(access: &Value, wanted: &str) -> bool {
    let (cost, ideal) =
        wanted.split_once('/').map_or((wanted, None), |(cost, ideal)| (cost, Some(ideal)));
    let (low, high) = cost.split_once('-').unwrap_or((cost, cost));
    let is = |value: &Value, wanted: &str| number(value) == wanted.parse::<f64>().unwrap();
    is(&access["cost"]["low"], low)
        && is(&access["cost"]["high"], high)
        && ideal.is_none_or(|ideal| is(&access["ideal"], ideal))
}

fn holds(claim: &str, kernels: &[&Value], line: Option<usize>) -> bool {
    let words: Vec<&str> = claim.split_whitespace().collect();
    if words[0] == "warns" {
        let warnings = items(&kernels[0]["findings"])
            .iter()
            .filter(|finding| finding["severity"] == "warning");
        let mut ids: Vec<&str> = warnings.map(|finding| finding["id"].as_str().unwrap()).collect();
        ids.sort();
        return if words[1] == "of" { ids.contains(&words[2]) } else { ids == words[2..] };
    }
    let is_of_kind = |row: &&Value| row["op"] == words[0] && row["space"] == words[1];
    let is_meant = |row: &&Value| {
        row["requests"] != 0 && line.is_none_or(|line| row["source"]["line"] == line)
    };
    let rows: Vec<&Value> = kernels
        .iter()
        .flat_map(|kernel| items(&kernel["accesses"]))
        .filter(is_of_kind)
        .filter(is_meant)
        .collect();
    let figure = |index: usize| words[index].parse::<f64>().unwrap();
    let sum = |of: &dyn Fn(&Value) -> f64| {
        rows.iter().map(|row| number(&row["requests"]) * of(row)).sum::<f64>().round()
    };
    match words[2] {
        "none" => rows.is_empty(),
        "some" => !rows.is_empty(),
        "includes" => rows.iter().any(|row| has_cost(row, words[3])),
        "total" => total(rows.iter().copied()) / number(&kernels[0]["warps"]["total"]) == figure(3),
        "launch" => {
            let sums = [
                sum(&|_| 1.0),
                sum(&|row| number(&row["cost"]["high"])),
                sum(&|row| number(&row["ideal"])),
            ];
            sums == [3, 4, 5].map(figure) && rows.iter().all(|row| row["certainty"] == "exact")
        }
        "crowd" => !rows.is_empty() && rows.iter().all(|row| row["lanes_per_address"] == figure(3)),
        "footprint" => items(&kernels[0]["totals"])
            .iter()
            .find(is_of_kind)
            .is_some_and(|total| has_footprint(total, figure(3))),
        _ => {
            let costs: Vec<_> =
                words[2..].iter().map(|word| word.split_once('x').unwrap_or(("", word))).collect();
            let occurs = |(count, cost): &(&str, &str)| {
                let found = rows.iter().filter(|row| has_cost(row, cost)).count();
                count.parse().map_or(found > 0, |count: usize| found == count)
            };
            costs.iter().all(occurs)
                && rows.iter().all(|row| costs.iter().any(|(_, cost)| has_cost(row, cost)))
        }
    }
}

fn has_footprint(total: &Value, sectors: f64) -> bool {
    ["low", "high"]
        .iter()
        .all(|end| (number(&total["footprint_per_warp"][end]) - sectors).abs() < 1e-9)
}

/// Returns the claims that fail.
fn check(file: &Path, build: &str, flags: &[&str]) -> Vec<String> {
    let report = report(file, flags);
    let expectation = Regex::new(r"expect(?:\((.*?)\))?([a-z ]*): (.*)").unwrap();
    let (mut failed, mut checked) = (Vec::new(), 0);
    for (number, line) in (1..).zip(std::fs::read_to_string(file).unwrap().lines()) {
        let Some(found) = expectation.captures(line) else { continue };
        checked += 1;
        let name = found.get(1).map(|name| name.as_str());
        let is_meant = |kernel: &&Value| {
            name.is_none_or(|name| {
                kernel["display_name"].as_str().unwrap().split('(').next() == Some(name)
            })
        };
        let kernels: Vec<&Value> = items(&report["kernels"]).iter().filter(is_meant).collect();
        assert!(!kernels.is_empty(), "{}:{number} names no kernel", file.display());
        let claims =
            found[3].split(';').filter(|_| found[2].is_empty() || found[2].contains(build));
        let false_claims =
            claims.filter(|claim| !holds(claim, &kernels, name.is_none().then_some(number)));
        failed.extend(
            false_claims
                .map(|claim| format!("{}:{number} ({build}): {}", file.display(), claim.trim())),
        );
    }
    assert!(checked > 0, "{} expects nothing", file.display());
    failed
}

fn check_all(build: &str, flags: &[&str]) {
    let files =
        files_in("tests/kernels").into_iter().filter(|file| is_cuda(file) || build == "clang");
    let failed: Vec<String> = files.flat_map(|file| check(&file, build, flags)).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn through_clang_with_no_toolkit() {
    check_all("clang", &[]);
}

#[test]
fn through_stock_clang() {
    check_all("stock", &["--stock"]);
}

#[test]
fn through_nvcc() {
    check_all("nvcc", &[NVCC]);
}

#[test]
fn debug_builds_reach_the_same_addresses() {
    let file = project("tests/kernels/tile_column.cu");
    for flags in [&[NVCC, "--", "-G"][..], &["--passes=default<O0>"]] {
        let report = report(&file, flags);
        let shared_loads = accesses(&report)
            .filter(|access| access["op"] == "load" && access["space"] == "shared");
        assert_eq!(
            shared_loads.map(|access| number(&access["cost"]["high"])).collect::<Vec<_>>(),
            [32.0, 1.0],
            "{flags:?}"
        );
    }
}

#[test]
fn every_memory_instruction_of_the_zoo_is_listed() {
    let file = project("tests/kernels/syntax_zoo.cu");
    for flags in [&[][..], &[NVCC]] {
        let in_text = memory_opcodes(&emit("asm", &file, flags)).len();
        assert_eq!(accesses(&report(&file, flags)).count(), in_text, "{flags:?}");
    }
}
