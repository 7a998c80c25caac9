//! Sampled totals beside those of every warp.
