// clang drops a cluster's size on the way to PTX. As an annotation it reaches ptxwatch's worker, which puts it back.
#undef __cluster_dims__
#define __cluster_dims__(...) __attribute__((annotate("ptxwatch.cluster", ##__VA_ARGS__)))
