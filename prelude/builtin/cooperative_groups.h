// Cooperative groups: the grid, the block, tiles of a warp, and the lanes that are active together.
#pragma once

namespace cooperative_groups {

using ptxwatch::Lanes;

struct thread_block {
    PTXWATCH_DEVICE static void sync() { __syncthreads(); }
    PTXWATCH_DEVICE static unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
    PTXWATCH_DEVICE static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    PTXWATCH_DEVICE static unsigned size() { return num_threads(); }
    PTXWATCH_DEVICE static dim3 group_index() { return blockIdx; }
    PTXWATCH_DEVICE static dim3 thread_index() { return threadIdx; }
    PTXWATCH_DEVICE static dim3 dim_threads() { return blockDim; }
    PTXWATCH_DEVICE static dim3 group_dim() { return blockDim; }
};
PTXWATCH_DEVICE thread_block this_thread_block() { return {}; }

struct grid_group {
    PTXWATCH_DEVICE static void sync() {
        __syncthreads();
#ifdef __CUDA_ARCH__
        // One thread of each block checks in at a word of the driver's, and waits for its top bit to turn.
        if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
            unsigned long long workspace;
            asm("{ .reg .b32 low, high; mov.b32 low, %%envreg2; mov.b32 high, %%envreg1; mov.b64 %0, {low, high}; }"
                : "=l"(workspace));
            unsigned before, seen, share = block_rank() ? 1 : (1u << 31) + 1 - num_blocks();
            asm volatile("atom.add.release.gpu.u32 %0, [%1+4], %2;" : "=r"(before) : "l"(workspace), "r"(share) : "memory");
            do asm volatile("ld.acquire.gpu.u32 %0, [%1+4];" : "=r"(seen) : "l"(workspace) : "memory");
            while (int(before ^ seen) >= 0);
        }
#endif
        __syncthreads();
    }
    PTXWATCH_DEVICE static bool is_valid() { return true; }
    PTXWATCH_DEVICE static unsigned long long block_rank() {
        return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    PTXWATCH_DEVICE static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    PTXWATCH_DEVICE static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    PTXWATCH_DEVICE static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    PTXWATCH_DEVICE static unsigned long long size() { return num_threads(); }
    PTXWATCH_DEVICE static dim3 block_index() { return blockIdx; }
    PTXWATCH_DEVICE static dim3 dim_blocks() { return gridDim; }
    PTXWATCH_DEVICE static dim3 group_dim() { return gridDim; }
};
PTXWATCH_DEVICE grid_group this_grid() { return {}; }

#if !defined(__HIP__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900)
struct cluster_group {
    PTXWATCH_DEVICE static void sync() { __cluster_barrier_arrive(); __cluster_barrier_wait(); }
    PTXWATCH_DEVICE static unsigned block_rank() { return __clusterRelativeBlockRank(); }
    PTXWATCH_DEVICE static unsigned num_blocks() { return __clusterSizeInBlocks(); }
    PTXWATCH_DEVICE static unsigned thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
    PTXWATCH_DEVICE static unsigned num_threads() { return num_blocks() * thread_block::size(); }
    PTXWATCH_DEVICE static dim3 block_index() { return __clusterRelativeBlockIdx(); }
    PTXWATCH_DEVICE static dim3 dim_blocks() { return __clusterDim(); }
    PTXWATCH_DEVICE static unsigned query_shared_rank(const void* p) { return __cluster_query_shared_rank(p); }
    template <class T> PTXWATCH_DEVICE static T* map_shared_rank(T* p, int rank) { return (T*)__cluster_map_shared_rank(p, rank); }
};
PTXWATCH_DEVICE cluster_group this_cluster() { return {}; }
#endif

// Some lanes of one warp.
struct coalesced_group {
    Lanes lanes;

    PTXWATCH_DEVICE void sync() const { __syncwarp(lanes); }
    PTXWATCH_DEVICE unsigned num_threads() const { return __builtin_popcountg(lanes); }
    PTXWATCH_DEVICE unsigned size() const { return num_threads(); }
    PTXWATCH_DEVICE unsigned thread_rank() const { return __builtin_popcountg(lanes & ((Lanes(1) << ptxwatch::lane()) - 1)); }
    PTXWATCH_DEVICE int any(int vote) const { return __any_sync(lanes, vote); }
    PTXWATCH_DEVICE int all(int vote) const { return __all_sync(lanes, vote); }
    template <class T> PTXWATCH_DEVICE T shfl(T value, unsigned rank) const {
        return __shfl_sync(lanes, value, __fns(lanes, 0, rank + 1));
    }
};
PTXWATCH_DEVICE coalesced_group coalesced_threads() { return {__activemask()}; }

template <unsigned Size, class Parent = void> struct thread_block_tile {
    static_assert(Size <= 8 * sizeof(Lanes), "tiles larger than a warp need NVIDIA's headers");
    unsigned rank_in_parent, parent_size;

    template <class Other> PTXWATCH_DEVICE operator thread_block_tile<Size, Other>() const {
        return {rank_in_parent, parent_size};
    }
    PTXWATCH_DEVICE static unsigned _first_lane() { return ptxwatch::lane() & ~(Size - 1); }
    PTXWATCH_DEVICE static Lanes _lanes() { return ~Lanes(0) >> (8 * sizeof(Lanes) - Size) << _first_lane(); }
    PTXWATCH_DEVICE static constexpr unsigned num_threads() { return Size; }
    PTXWATCH_DEVICE static constexpr unsigned size() { return Size; }
    PTXWATCH_DEVICE static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
    PTXWATCH_DEVICE unsigned meta_group_rank() const { return rank_in_parent / Size; }
    PTXWATCH_DEVICE unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
    PTXWATCH_DEVICE static void sync() { __syncwarp(_lanes()); }
    PTXWATCH_DEVICE static int any(int vote) { return __any_sync(_lanes(), vote); }
    PTXWATCH_DEVICE static int all(int vote) { return __all_sync(_lanes(), vote); }
    PTXWATCH_DEVICE static Lanes ballot(int vote) { return __ballot_sync(_lanes(), vote) >> _first_lane(); }

#define PTXWATCH_TILE_SHUFFLE(name)                                                                \
    template <class T> PTXWATCH_DEVICE static T name(T value, unsigned lane) {                     \
        int words[(sizeof(T) + 3) / 4] = {};                                                       \
        __builtin_memcpy(words, (const void*)&value, sizeof(T));                                   \
        for (int& word : words) word = __##name##_sync(_lanes(), word, lane, Size);                \
        __builtin_memcpy((void*)&value, words, sizeof(T));                                         \
        return value;                                                                              \
    }
    PTXWATCH_TILE_SHUFFLE(shfl)
    PTXWATCH_TILE_SHUFFLE(shfl_up)
    PTXWATCH_TILE_SHUFFLE(shfl_down)
    PTXWATCH_TILE_SHUFFLE(shfl_xor)
};
template <unsigned Size, class Parent> PTXWATCH_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    return {unsigned(parent.thread_rank()), unsigned(parent.size())};
}

// Any of the groups within a block, chosen at run time. With no lanes it is the block.
struct thread_group {
    Lanes lanes;
    unsigned count, rank;

    PTXWATCH_DEVICE thread_group(Lanes lanes, unsigned count, unsigned rank) : lanes(lanes), count(count), rank(rank) {}
    PTXWATCH_DEVICE thread_group(thread_block block) : thread_group(0, block.size(), block.thread_rank()) {}
    PTXWATCH_DEVICE thread_group(coalesced_group group) : thread_group(group.lanes, group.size(), group.thread_rank()) {}
    template <unsigned Size, class Parent>
    PTXWATCH_DEVICE thread_group(thread_block_tile<Size, Parent> tile) : thread_group(tile._lanes(), Size, tile.thread_rank()) {}
    PTXWATCH_DEVICE void sync() const { lanes ? __syncwarp(lanes) : __syncthreads(); }
    PTXWATCH_DEVICE unsigned num_threads() const { return count; }
    PTXWATCH_DEVICE unsigned size() const { return count; }
    PTXWATCH_DEVICE unsigned thread_rank() const { return rank; }
};
PTXWATCH_DEVICE thread_group tiled_partition(thread_group parent, unsigned size) {
    unsigned first_lane = ptxwatch::lane() & ~(size - 1);
    return {~Lanes(0) >> (8 * sizeof(Lanes) - size) << first_lane, size, parent.rank % size};
}

template <class Group> PTXWATCH_DEVICE void sync(const Group& group) { group.sync(); }

}
