//! Guessed launches reach the work, and raise no warning by themselves.
