//! Memory stays bounded on large inputs.
