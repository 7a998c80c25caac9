//! The signals that would end the program with no chance to clear up.

use signal_hook::consts::*;

/// Those that a fault of our own raises are left out, since the program cannot go on after one.
pub const ENDING: &[i32] = &[
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGALRM, SIGUSR1, SIGUSR2, SIGPROF, SIGVTALRM,
    SIGXCPU, SIGXFSZ, SIGSYS, SIGTRAP, SIGIO,
];
