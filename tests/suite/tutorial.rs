//! The manual's tutorial, followed step by step.

use crate::support::*;

#[test]
fn each_step_gives_the_verdict_that_the_tutorial_prints() {
    let page = std::fs::read_to_string(project("docs/tutorial.md")).unwrap();
    let blocks = page.split("```").skip(1).step_by(2).map(|own| own.split_once('\n').unwrap());
    let (scratch, mut verdicts) = (Scratch::new(), 0);
    let file = scratch.path("gemm.cu");
    let first = regex::Regex::new(r"gemm.cu:(\d+):\d+: warning: (\S+)").unwrap();
    for (language, block) in blocks {
        match language {
            "cpp" => drop(scratch.file("gemm.cu", block)),
            "diff" => {
                let mut fix = ptxwatch("fix", "gemm.cu".as_ref(), &[SASS]);
                let patch = text(fix.current_dir(scratch.path("")));
                assert!(patch.contains(block), "{patch}");
                let mut git = std::process::Command::new("git");
                let patch = scratch.file("fix.diff", patch);
                output(git.current_dir(scratch.path("")).arg("apply").arg(patch));
            }
            "text" => {
                let report = text(&mut ptxwatch("report", &file, &[SASS]));
                let (floor, finding) = block.trim().split_once('\n').unwrap();
                assert!(report.contains(floor), "{floor}: {report}");
                let found =
                    first.captures(&report).map(|own| format!("! {} at line {}", &own[2], &own[1]));
                assert_eq!(found.as_deref().unwrap_or("✓ no warning"), finding);
                verdicts += 1;
            }
            _ => {}
        }
    }
    assert_eq!(verdicts, 5);
}
