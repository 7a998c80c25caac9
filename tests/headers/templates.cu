// The templates and the member functions of the built-in headers, which a signature alone cannot call.
#include "support.h"
namespace cg = cooperative_groups;

#define FOR_TYPES(define, name)                                                                    \
    define(name, char) define(name, short) define(name, float) define(name, long) define(name, uchar4) \
    define(name, float2) define(name, int4) define(name, double2) define(name, __half) define(name, __half2) \
    define(name, __nv_bfloat16) define(name, __nv_bfloat162)
#define LOAD(name, T) KERNEL(name##_##T) { keep(out, name(Own<const T*>::in(a))); }
#define STORE(name, T) KERNEL(name##_##T) { name(Own<T*>::in(out), Own<T>::in(a)); }
FOR_TYPES(LOAD, __ldg) FOR_TYPES(LOAD, __ldca) FOR_TYPES(LOAD, __ldcg)
FOR_TYPES(LOAD, __ldcs) FOR_TYPES(LOAD, __ldlu) FOR_TYPES(LOAD, __ldcv)
FOR_TYPES(STORE, __stwb) FOR_TYPES(STORE, __stcg) FOR_TYPES(STORE, __stcs) FOR_TYPES(STORE, __stwt)

#define TWICE(name, T)                                                                             \
    KERNEL(twice##name##_##T) { keep(out, name(Own<const T*>::in(a))); keep(b, name(Own<const T*>::in(a))); }
TWICE(__ldg, float) TWICE(__ldg, __half2) TWICE(__ldcg, float) TWICE(__ldcs, __half) TWICE(__ldcv, float)

KERNEL(add_half) { atomicAdd(Own<__nv_bfloat16*>::in(out), Own<__nv_bfloat16>::in(a)); }
KERNEL(add_pair) { atomicAdd(Own<__nv_bfloat162*>::in(out), Own<__nv_bfloat162>::in(a)); }
KERNEL(pair_by_parts) { Own<__half2>::in(out) = __half2(Own<__half2>::in(a).y, Own<__half>::in(b)); }
KERNEL(pairs_in_a_loop) {
    for (int i = 0; i < 4; i++) Own<__half2*>::in(out)[32 * i] += Own<__half2*>::in(a)[32 * i];
}

#define FETCH(name, ...)                                                                           \
    KERNEL(fetch_##name) { keep(out, name<float4>(Own<cudaTextureObject_t>::in(a), __VA_ARGS__)); }
FETCH(tex1Dfetch, 1) FETCH(tex1D, 1) FETCH(tex2D, 1, 2) FETCH(tex3D, 1, 2, 3)
FETCH(texCubemap, 1, 2, 3) FETCH(tex2DLayered, 1, 2, 3)

#define GROUPS                                                                                     \
    auto block = cg::this_thread_block();                                                          \
    auto grid = cg::this_grid();                                                                   \
    auto tile = cg::tiled_partition<8>(block);                                                     \
    int n = number<int>(0), all;
#define JOINED(name, line) name##line
#define NUMBERED(line) JOINED(line_, line)
#define INDEX(...) KERNEL(NUMBERED(__LINE__)) { GROUPS index_by(out, threadIdx.x * (1ll + (__VA_ARGS__))); }
INDEX(block.thread_rank() + block.size() + block.num_threads())
INDEX(block.group_index().x + block.thread_index().x + block.dim_threads().x + block.group_dim().x)
INDEX(grid.thread_rank() + grid.size() + grid.num_threads() + grid.block_rank() + grid.num_blocks())
INDEX(grid.block_index().x + grid.dim_blocks().x + grid.group_dim().x)
INDEX(tile.thread_rank() + tile.size() + tile.num_threads() + tile.meta_group_rank() + tile.meta_group_size())
INDEX(tile.any(n > 140) + 2 * tile.all(n > 0) + tile.ballot(n & 1))
INDEX(tile.shfl(n, 3) + tile.shfl_up(n, 1) + tile.shfl_down(n, 2) + tile.shfl_xor(n, 5))
INDEX(cg::reduce(tile, n, cg::plus<int>()) + cg::reduce(tile, n, cg::less<int>()) + cg::reduce(tile, n, cg::greater<int>()))
INDEX(cg::reduce(tile, n, cg::bit_and<int>()) + cg::reduce(tile, n, cg::bit_or<int>()) + cg::reduce(tile, n, cg::bit_xor<int>()))
INDEX(cg::inclusive_scan(tile, n) + 3 * cg::exclusive_scan(tile, n))
INDEX(cg::tiled_partition(block, 4).thread_rank() + cg::tiled_partition(block, 4).size())
INDEX(n & 1 ? cg::coalesced_threads().thread_rank() + cg::coalesced_threads().shfl(n, 1) : 0)
INDEX(__match_any_sync(~0u, n & 3) + __match_all_sync(~0u, n >> 9, &all))
KERNEL(barriers) { GROUPS block.sync(); tile.sync(); cg::sync(block); keep(out, n); }
KERNEL(grid_barrier) { cg::this_grid().sync(); }

#if __CUDA_ARCH__ >= 900
extern "C" __global__ __cluster_dims__(2, 1, 1) void cluster(char* out) {
    __shared__ int words[64];
    auto all = cg::this_cluster();
    int* theirs = all.map_shared_rank(words, all.block_rank() ^ 1);
    theirs[2 * threadIdx.x] = 1;
    all.sync();
    unsigned sizes = all.num_blocks() + all.num_threads() + all.dim_blocks().x + all.block_index().x;
    index_by(out, threadIdx.x * (all.thread_rank() + all.query_shared_rank(theirs) + sizes));
}
#endif
