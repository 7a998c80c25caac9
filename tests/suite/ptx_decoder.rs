//! What single PTX instructions mean.
