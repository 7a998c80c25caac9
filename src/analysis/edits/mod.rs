//! Changes to the text of CUDA, HIP, OpenCL C and Triton that might mend a finding. No I/O.
//!
//! They come from a light reading of the text, and may be wrong or not compile. Each is only a
//! candidate until it has been built, costed and run.

mod code;
mod hints;
mod layout;
mod promises;

pub use code::Code;
pub use hints::at_start;
pub use layout::for_layout;
pub use promises::Signature;
