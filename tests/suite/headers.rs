//! The built-in headers beside NVIDIA's.
