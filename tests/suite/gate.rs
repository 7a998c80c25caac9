//! What `check` passes and fails.
