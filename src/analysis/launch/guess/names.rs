//! What a parameter's name says of its value. The code can't tell a window's size from an image's.

use crate::lir::Program;

const OFFSETS: &[&str] = &["pad", "padding", "offset", "start", "begin"];
const WINDOWS: &[&str] = &["ksize", "kernel", "filter", "window", "pool", "kh", "kw"];
/// How many elements a thread takes.
const SHARES: &[&str] = &["coarse", "coarsen", "coarsening", "unroll"];
const CHANNELS: &[&str] = &["channels", "nchannels", "bpp"];
/// What may follow one of those, or a stride, without making it something else.
const SIDES: &[&str] =
    &["", "size", "h", "w", "d", "t", "x", "y", "z", "height", "width", "depth", "rows", "cols"];

/// `strideH` and `stride_h` as `stride` and `h`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.push(c.to_ascii_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).map(str::to_owned).collect()
}

/// Whether the name is one of `kinds`, with at most a side beside it.
fn is_one_of(name: &str, kinds: &[&str]) -> bool {
    let mut words = words(name);
    words.retain(|word| !SIDES.contains(&word.as_str()));
    matches!(&words[..], [only] if kinds.contains(&only.as_str()))
}

fn has(name: &str, kinds: &[&str]) -> bool {
    words(name).iter().any(|word| kinds.contains(&word.as_str()))
}

/// The usual values of a count that is never large, the likeliest first.
pub fn small_values(name: &str, program: &Program) -> Option<[u64; 4]> {
    // A tensor has far more channels than a pixel, and is seldom moved in single bytes.
    let has_pixels = program.sites.iter().any(|own| own.bytes == 1);
    if has(name, SHARES) || (has(name, &["per"]) && has(name, &["thread"])) {
        Some([4, 8, 2, 1])
    } else {
        (has_pixels && has(name, CHANNELS)).then_some([3, 4, 2, 1])
    }
}

/// The value to start from, where it is not that of any size. `all` are the kernel's parameters.
pub fn usual_value(name: &str, all: &[String], program: &Program) -> Option<u64> {
    let slides = all.iter().any(|own| is_one_of(own, WINDOWS) || is_one_of(own, &OFFSETS[..2]));
    if has(name, OFFSETS) {
        Some(0)
    } else if let Some([usual, ..]) = small_values(name, program) {
        Some(usual)
    } else if is_one_of(name, &["dilation"]) || (slides && is_one_of(name, &["stride", "step"])) {
        Some(1)
    } else {
        is_one_of(name, WINDOWS).then_some(3)
    }
}
