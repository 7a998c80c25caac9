// clang has this header only where OpenMP's runtime is installed.
#pragma once
#include "ptxwatch_library.h"

PTXWATCH_CALLS(int) omp_get_thread_num, omp_get_num_threads, omp_get_max_threads, omp_get_num_procs, omp_set_num_threads;
PTXWATCH_CALLS(double) omp_get_wtime;
