//! What single AMDGCN instructions mean.
