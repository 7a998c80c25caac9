//! Opening a stranger's file runs nothing, and shows only its own source.
