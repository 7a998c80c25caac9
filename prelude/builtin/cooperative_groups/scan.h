#pragma once
#include "reduce.h"

namespace cooperative_groups {

template <unsigned Size, class Parent, class T, class Operation = plus<T>>
PTXWATCH_DEVICE T inclusive_scan(const thread_block_tile<Size, Parent>& tile, T value, Operation operation = {}) {
    for (unsigned distance = 1; distance < Size; distance *= 2) {
        T before = tile.shfl_up(value, distance);
        if (tile.thread_rank() >= distance) value = operation(value, before);
    }
    return value;
}

template <unsigned Size, class Parent, class T, class Operation = plus<T>>
PTXWATCH_DEVICE T exclusive_scan(const thread_block_tile<Size, Parent>& tile, T value, Operation operation = {}) {
    T before = tile.shfl_up(inclusive_scan(tile, value, operation), 1);
    return tile.thread_rank() == 0 ? T() : before;
}

}
