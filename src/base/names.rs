//! Symbols as people wrote them.

use std::sync::LazyLock;

use cpp_demangle::{DemangleOptions, Symbol};
use regex::Regex;

fn demangled(symbol: &str, options: DemangleOptions) -> String {
    if symbol.starts_with("_ZTS")
        && let Some(name) = sycl_kernel(symbol)
    {
        return name;
    }
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let name =
        parsed.and_then(|parsed| parsed.demangle_with_options(&options.no_return_type()).ok());
    name.unwrap_or(symbol.to_owned())
}

/// A SYCL kernel has the name of a type: the user's own, or that of a lambda, as `run::lambda#2`.
fn sycl_kernel(symbol: &str) -> Option<String> {
    let whole = Symbol::new(symbol).ok()?.demangle().ok()?;
    let mut depth = 0;
    let is_outside_parameters = |&c: &char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && !"){}".contains(c)
    };
    let name: String =
        whole.strip_prefix("typeinfo name for ")?.chars().filter(is_outside_parameters).collect();
    let name = name
        .replace("::operator const", "")
        .replace("sycl::_V1::detail::", "")
        .replace("sycl::_V1::", "");
    // DPC++ adds a twin of each range kernel, for sizes that it rounds up.
    let wrapped = name.strip_prefix("__pf_kernel_wrapper<").or(name
        .strip_prefix("RoundedRangeKernel<")
        .and_then(|rest| Some(rest.split_once(">, ")?.1.split_once(", ")?.1)));
    Some(
        wrapped
            .and_then(|rest| rest.trim_end().strip_suffix('>'))
            .map_or(name.clone(), |inner| format!("{} (rounded range)", inner.trim_end())),
    )
}

/// `flip<0>(float*, int)`.
pub fn display(symbol: &str) -> String {
    demangled(symbol, DemangleOptions::new())
}

/// `flip<0>`.
pub fn short(symbol: &str) -> String {
    demangled(symbol, DemangleOptions::new().no_params())
}

/// `tile` for the symbol of `k(float*)::tile`.
pub fn variable(symbol: &str) -> String {
    if symbol.starts_with("__local_depot") {
        return "stack".to_owned();
    }
    // OpenCL's are `kernel.tile`, which PTX spells `kernel_$_tile`.
    display(symbol)
        .replace("_$_", ".")
        .rsplit([':', '.'])
        .find(|part| !part.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or(symbol)
        .to_owned()
}

/// A name of more letters than this is shortened.
const LONGEST: usize = 64;

/// `device_kernel<GemmUniversal<…>>`: with no namespaces, and templates as deep as there is room
/// for.
pub fn abridged(name: &str) -> String {
    static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\w+|\(anonymous namespace\))::").expect("the pattern is valid")
    });
    if name.len() <= LONGEST {
        return name.to_owned();
    }
    let bare = NAMESPACE.replace_all(name, "").replace(" >", ">");
    let to_depth = |deepest: usize| {
        let (mut kept, mut depth) = (String::new(), 0usize);
        for c in bare.chars() {
            depth = depth.saturating_sub(usize::from(c == '>'));
            kept.extend((depth <= deepest).then_some(c));
            kept.extend((c == '<' && depth == deepest).then_some('…'));
            depth += usize::from(c == '<');
        }
        kept
    };
    (1..8).rev().map(to_depth).find(|own| own.len() <= LONGEST).unwrap_or_else(|| to_depth(0))
}
