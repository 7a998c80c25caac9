//! Markdown, HTML and SARIF.

use std::process::Command;

use crate::support::*;

const MARKUP: &str = "</script><script>document.title = 'ran'</script><img src=x \
    onerror=\"document.title='ran'\"> ```` <!-- &amp;";

fn marked_up(scratch: &Scratch) -> std::path::PathBuf {
    let source = format!(
        "__global__ void k(float* p) {{\n  int i = threadIdx.x * 8; // {MARKUP}\n/*\n````\n\
         */\n  p[i] = 1;\n}}\n"
    );
    scratch.file("<b>a `b` #1.cu", source)
}

#[test]
fn in_chromium_a_click_links_the_panes_and_markup_stays_text() {
    let scratch = Scratch::new();
    let page = text(&mut ptxwatch("report --format html", &marked_up(&scratch), &[]));
    assert!(
        !page.contains("http") && !page.contains("<link") && page.matches("<script").count() == 1
    );
    let driver = r#"<script>
const all = (selector) =>
  [...document.querySelectorAll(selector)].map((element) => element.textContent);
const click = (selector) => {
  document.querySelector(selector).click();
  return all(".linked").join("\n");
};
const found = {
  index: click("[data-own='s0-2'] code"), row: click("tr[data-about] td"),
  title: document.title, strays: all("img, h1 b").length,
};
document.documentElement.textContent = encodeURIComponent(JSON.stringify(found));
</script>"#;
    let mut chromium = Command::new("chromium");
    chromium
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--dump-dom",
        ])
        .arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    let dom = text(chromium.arg(scratch.file("page.html", page + driver)));
    let encoded = dom.split(['<', '>']).find(|part| part.starts_with("%7B")).unwrap();
    let found: serde_json::Value =
        serde_json::from_str(&percent_encoding::percent_decode_str(encoded).decode_utf8_lossy())
            .unwrap();
    let (index, row) = (found["index"].as_str().unwrap(), found["row"].as_str().unwrap());
    assert!(
        index.contains(MARKUP)
            && index.contains("sreg.tid.x")
            && index.contains("%tid.x")
            && !index.contains("st.global"),
        "{index}"
    );
    assert!(
        row.contains("p[i] = 1")
            && row.contains("store float")
            && row.contains("st.global")
            && !row.contains("%tid.x"),
        "{row}"
    );
    assert!(
        found["title"].as_str().unwrap().contains("<b>a `b` #1.cu") && found["strays"] == 0,
        "{found}"
    );
}

#[test]
fn markdown_is_a_whole_bug_report_with_the_source_inside_its_fence() {
    let scratch = Scratch::new();
    let report =
        text(&mut ptxwatch("report --format markdown", &marked_up(&scratch), &["--block=32"]));
    for part in [
        "$ ptxwatch report --format markdown",
        concat!("ptxwatch ", env!("CARGO_PKG_VERSION"), " · clang 22"),
        "warning: uncoalesced",
        "32 sectors a warp",
        "store float",
        "st.global.b32 \t[%rd",
    ] {
        assert!(report.contains(part), "{part}: {report}");
    }
    let fenced = report.split_once("`````cpp\n").unwrap().1.split_once("\n`````\n").unwrap().0;
    assert!(
        fenced.contains(MARKUP) && fenced.contains("\n````\n") && fenced.ends_with('}'),
        "{report}"
    );
    assert!(report.starts_with("# Memory costs of `` /"), "{report}");
}

#[test]
fn sarif_has_each_finding_at_a_relative_uri() {
    let scratch = Scratch::new();
    let file = marked_up(&scratch);
    for (command, status) in [("report", 0), ("check", 1)] {
        let ended = ptxwatch(&format!("{command} --format sarif"), &file, &[])
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        let log: serde_json::Value = serde_json::from_slice(&ended.stdout).unwrap();
        let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
        assert_eq!(
            (ended.status.code(), &log["version"], &run["tool"]["driver"]["rules"][0]["id"]),
            (Some(status), &"2.1.0".into(), &result["ruleId"])
        );
        assert_eq!(
            (&result["ruleId"], &result["level"]),
            (&"uncoalesced".into(), &"warning".into())
        );
        let expected = serde_json::json!({
            "artifactLocation": {"uri": "%3Cb%3Ea%20%60b%60%20%231.cu"},
            "region": {"startLine": 6, "startColumn": 8},
        });
        assert_eq!(result["locations"][0]["physicalLocation"], expected);
    }
}
