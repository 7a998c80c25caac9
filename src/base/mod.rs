//! What every layer needs, and nothing of GPUs: diagnostics, text, limits, cancelling and the
//! cache.

pub mod cache;
pub mod cancel;
pub mod diagnostic;
pub mod formula;
pub mod limits;
pub mod names;
pub mod progress;
pub mod shared_text;
pub mod signals;
pub mod source_line;
pub mod text;
