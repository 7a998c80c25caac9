//! Small promises added to the text of IR, to see what the compiler does once it has them.
//!
//! They work on lines, so that the same ones make a patch of an `.ll` file.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Align(u32),
    /// Of the parameter at this position.
    NoAlias(usize),
    ReadOnly(usize),
    Disjoint,
    NoWrap,
    NotVolatile,
    /// The pointer that the line makes is in this address space.
    Space(u32),
    Inline,
}

#[derive(Clone, PartialEq)]
pub struct Tweak {
    pub kind: Kind,
    /// Counted from 1.
    pub lines: Vec<u32>,
}

macro_rules! pattern {
    ($text:literal) => {{
        static COMPILED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($text).expect("the pattern is valid"));
        &*COMPILED
    }};
}

/// Where the type of a definition's parameter ends, and the rest of it, if it is a pointer.
fn pointer_parameter(line: &str, position: usize) -> Option<(usize, &str)> {
    let open = pattern!(r#"^\s*define [^@]*@(?:"[^"]*"|[^(]*)\("#).find(line)?.end();
    let (mut depth, mut starts) = (0, vec![open]);
    for (at, c) in line[open..].char_indices() {
        depth += i32::from("([{<".contains(c)) - i32::from(")]}>".contains(c));
        if depth < 0 || (depth == 0 && c == ',') {
            starts.push(open + at + 1);
        }
        if depth < 0 {
            break;
        }
    }
    let (start, end) = (*starts.get(position)?, *starts.get(position + 1)? - 1);
    let ty = pattern!(r"^\s*ptr\b(?:\s+addrspace\(\d+\))?").find(&line[start..end])?;
    Some((start + ty.end(), &line[start + ty.end()..end]))
}

impl Kind {
    /// `None` if it would not change the line. `number` keeps new names apart.
    pub fn applied(self, line: &str, number: u32) -> Option<String> {
        let with_attribute = |position: usize, name: &str| {
            let (at, rest) = pointer_parameter(line, position)?;
            let has = |word: &str| rest.split([' ', '(']).any(|own| own == word);
            let is_apt = !has(name) && !has("byval") && !has("readnone");
            is_apt.then(|| format!("{} {name}{}", &line[..at], &line[at..]))
        };
        let changed = match self {
            Kind::Align(bytes) => {
                let stated =
                    pattern!(r"\b(?:load|store) .*, align (\d+)").captures(line)?.get(1)?;
                let (before, after) = (&line[..stated.start()], &line[stated.end()..]);
                (stated.as_str().parse::<u32>().ok()? < bytes)
                    .then(|| format!("{before}{bytes}{after}"))?
            }
            Kind::NoAlias(position) => with_attribute(position, "noalias")?,
            Kind::ReadOnly(position) => with_attribute(position, "readonly")?,
            Kind::Disjoint => pattern!(r"= or (i\d\d)").replace(line, "= or disjoint $1").into(),
            Kind::NoWrap => {
                let arithmetic = pattern!(r"= (add|mul|shl) (nuw )?(nsw )?(i32 [^,]*, [^-])");
                arithmetic.replace(line, "= $1 nuw nsw $4").into()
            }
            Kind::NotVolatile => pattern!(r"\b(load|store) volatile").replace(line, "$1").into(),
            Kind::Space(space) => {
                let made = pattern!(r"^(\s*%\S+) = (load ptr,.*|inttoptr .* to ptr)$");
                let (_, [name, rest]) = made.captures(line)?.extract();
                let (plain, cast) =
                    (format!("%ptxwatch.p{number}"), format!("%ptxwatch.c{number}"));
                format!(
                    "  {plain} = {rest}\n  {cast} = addrspacecast ptr {plain} to ptr \
                     addrspace({space})\n\
                     {name} = addrspacecast ptr addrspace({space}) {cast} to ptr"
                )
            }
            Kind::Inline if line.starts_with("attributes") => {
                pattern!(r"\b(noinline|optnone)\b").replace_all(line, "nounwind").into()
            }
            Kind::Inline => {
                pattern!(r"^(define .*) (#\d+)").replace(line, "$1 alwaysinline $2").into()
            }
        };
        (changed != line).then_some(changed)
    }
}

/// A module's text as LLVM prints it.
pub struct Text<'t>(Vec<&'t str>);

impl<'t> Text<'t> {
    pub fn new(text: &'t str) -> Self {
        Text(text.lines().collect())
    }

    pub fn line(&self, number: u32) -> &'t str {
        self.0.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    /// With only those of `lines` that it changes, if there are any.
    pub fn tweak(&self, kind: Kind, lines: impl IntoIterator<Item = u32>) -> Option<Tweak> {
        let changes = |&number: &u32| kind.applied(self.line(number), number).is_some();
        let lines = Vec::from_iter(BTreeSet::from_iter(lines).into_iter().filter(changes));
        (!lines.is_empty()).then_some(Tweak { kind, lines })
    }

    pub fn attribute_groups(&self) -> impl Iterator<Item = u32> {
        (1..).zip(&self.0).filter(|(_, line)| line.starts_with("attributes")).map(|own| own.0)
    }

    /// The lines of `function` that compute the addresses of the accesses at `accesses`.
    pub fn behind(&self, accesses: &[u32], function: &RangeInclusive<u32>) -> BTreeSet<u32> {
        let names = |text: &'t str| pattern!(r#"%(?:[-\w$.]+|"[^"]*")"#).find_iter(text);
        let defined =
            |number: u32| Some((self.line(number).trim_start().split_once(" = ")?.0, number));
        let definitions: HashMap<&str, u32> = function.clone().filter_map(defined).collect();
        let own = accesses.iter().filter(|own| function.contains(own));
        let mut wanted = Vec::from_iter(own.filter_map(|&own| names(self.line(own)).last()));
        let mut found = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            if let Some(&number) = definitions.get(name.as_str())
                && found.insert(number)
                && !self.line(number).contains("= load ")
            {
                wanted.extend(names(self.line(number)));
            }
        }
        found
    }

    /// The text with the tweaks, and for each of its lines that of this text.
    pub fn with(&self, tweaks: &[Tweak]) -> (String, Vec<u32>) {
        let (mut text, mut origins) = (String::new(), Vec::new());
        for (number, &line) in (1..).zip(&self.0) {
            let own = tweaks.iter().filter(|own| own.lines.contains(&number));
            let line = own.fold(Cow::from(line), |line, own| {
                own.kind.applied(&line, number).map_or(line, Cow::from)
            });
            for part in line.split('\n') {
                text.extend([part, "\n"]);
                origins.push(number);
            }
        }
        (text, origins)
    }
}
