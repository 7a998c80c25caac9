//! The types and fields of a kernel's arguments.
