//! Splits what LLVM prints into its dumps.

use std::io::{self, BufRead};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Before,
    After,
    /// It has done away with the loop that it ran on, and prints nothing.
    Invalidated,
    /// It ran on one of our functions, and changed nothing.
    Unchanged,
    /// It ran on another function.
    Foreign,
}

pub struct Dump {
    pub kind: Kind,
    pub pass: String,
    pub body: String,
    /// Those that were made while the pass ran.
    pub remarks: Vec<String>,
}

/// The optimizer prints a pass's class. Most have that as their name, but for the hyphens.
const NAMES: &[(&str, &str)] = &[
    ("ArgumentPromotion", "argpromotion"),
    ("AggressiveInstCombine", "aggressive-instcombine"),
    ("AlwaysInliner", "always-inline"),
    ("CorrelatedValuePropagation", "correlated-propagation"),
    ("DeadArgumentElimination", "deadargelim"),
    ("GlobalDCE", "globaldce"),
    ("GlobalOpt", "globalopt"),
    ("IndVarSimplify", "indvars"),
    ("InferFunctionAttrs", "inferattrs"),
    ("Inliner", "inline"),
    ("InstCombine", "instcombine"),
    ("InstSimplify", "instsimplify"),
    ("LoopFullUnroll", "loop-unroll-full"),
    ("LoopIdiomRecognize", "loop-idiom"),
    ("LoopInstSimplify", "loop-instsimplify"),
    ("LoopSimplifyCFG", "loop-simplifycfg"),
    ("MemCpyOpt", "memcpyopt"),
    ("MergedLoadStoreMotion", "mldst-motion"),
    ("PostOrderFunctionAttrs", "function-attrs"),
    ("Promote", "mem2reg"),
    ("ReversePostOrderFunctionAttrs", "rpo-function-attrs"),
    ("SimplifyCFG", "simplifycfg"),
    ("TailCallElim", "tailcallelim"),
];

fn name_of_class(class: &str) -> String {
    static JOINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("([a-z])([A-Z])|([A-Z])([A-Z][a-z])").expect("the pattern is valid")
    });
    let class = class.rsplit("::").next().unwrap_or(class).trim_end_matches("Pass");
    let listed = NAMES.iter().find(|(own, _)| *own == class).map(|(_, name)| (*name).to_owned());
    listed.unwrap_or_else(|| JOINT.replace_all(class, "$1$3-$2$4").to_lowercase())
}

fn banner(line: &str) -> Option<(Kind, String)> {
    let said = line.trim_start_matches(['#', ';', ' ']).strip_prefix("*** IR ")?;
    let said = said.split(" ***").next()?;
    let (kind, rest) = match said.strip_prefix("Dump After ") {
        Some(rest) if rest.ends_with(" no change") => (Kind::Unchanged, rest),
        Some(rest) if rest.ends_with(" filtered out") => (Kind::Foreign, rest),
        Some(rest) => (Kind::After, rest),
        None => match said.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["Dump", "Before", rest] => (Kind::Before, rest),
            ["Pass", class, "invalidated"] => (Kind::Invalidated, class),
            _ => return Some((Kind::Unchanged, String::new())),
        },
    };
    // The back end prints a title, and then the name in brackets.
    let name = match rest.split_once(' ') {
        Some((class, unit)) if unit.starts_with("on ") => name_of_class(class),
        Some(_) => rest.rsplit('(').next()?.trim_end_matches(')').to_owned(),
        None => name_of_class(rest),
    };
    Some((kind, name))
}

pub fn for_each<E: From<io::Error>>(
    output: impl BufRead,
    mut take: impl FnMut(Dump) -> Result<(), E>,
) -> Result<(), E> {
    let (mut open, mut remarks) = (None::<Dump>, Vec::new());
    for line in output.split(b'\n') {
        let line = text::decode(&line?);
        if let Some((kind, pass)) = banner(&line) {
            let remarks = std::mem::take(&mut remarks);
            open.replace(Dump { kind, pass, body: String::new(), remarks })
                .map_or(Ok(()), &mut take)?;
        } else if let Some(remark) =
            line.strip_prefix("remark: ").or(line.strip_prefix("warning: "))
        {
            remarks.push(remark.to_owned());
        } else if let Some(Dump { body, .. }) = &mut open {
            body.extend([&line, "\n"]);
        }
    }
    open.map_or(Ok(()), take)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_pass_managers_banners_give_the_name_that_opt_takes() {
        for (line, kind, name) in [
            ("*** IR Dump After SROAPass on k ***", Kind::After, "sroa"),
            ("*** IR Dump After SLPVectorizerPass on (k) ***", Kind::After, "slp-vectorizer"),
            ("*** IR Dump Before EarlyCSEPass on k ***", Kind::Before, "early-cse"),
            ("*** IR Dump After GVNPass on f filtered out ***", Kind::Foreign, "gvn"),
            (
                "*** IR Pass LoopFullUnrollPass invalidated ***",
                Kind::Invalidated,
                "loop-unroll-full",
            ),
            ("*** IR Dump After Expand memcmp() to x (a-b) *** (function: k)", Kind::After, "a-b"),
            ("# *** IR Dump After DAG->DAG Selection (nvptx-isel) ***:", Kind::After, "nvptx-isel"),
        ] {
            assert_eq!(banner(line), Some((kind, name.to_owned())));
        }
        assert_eq!(banner("@text = constant [7 x i8] c\"*** IR \""), None);
    }
}
