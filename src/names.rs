//! Symbols as people wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

fn demangled(symbol: &str, options: DemangleOptions) -> String {
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let name =
        parsed.and_then(|parsed| parsed.demangle_with_options(&options.no_return_type()).ok());
    name.unwrap_or(symbol.to_owned())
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
    display(symbol).rsplit("::").next().unwrap_or(symbol).to_owned()
}
