//! What a parameter's name says of its value. The code can't tell a window's size from an image's.

const OFFSETS: &[&str] = &["pad", "padding", "offset", "start", "begin"];
const WINDOWS: &[&str] = &["ksize", "kernel", "filter", "window", "pool", "kh", "kw"];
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

/// The value to start from, where it is not that of any size. `all` are the kernel's parameters.
pub fn usual_value(name: &str, all: &[String]) -> Option<u64> {
    let slides = all.iter().any(|own| is_one_of(own, WINDOWS) || is_one_of(own, &OFFSETS[..2]));
    if words(name).iter().any(|word| OFFSETS.contains(&word.as_str())) {
        Some(0)
    } else if is_one_of(name, &["dilation"]) || (slides && is_one_of(name, &["stride", "step"])) {
        Some(1)
    } else {
        is_one_of(name, WINDOWS).then_some(3)
    }
}
