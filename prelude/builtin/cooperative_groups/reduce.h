#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {

#define PTXWATCH_OPERATION(name, result)                                                           \
    template <class T> struct name {                                                               \
        PTXWATCH_DEVICE T operator()(T a, T b) const { return result; }                            \
    };
PTXWATCH_OPERATION(plus, a + b)
PTXWATCH_OPERATION(less, b < a ? b : a)
PTXWATCH_OPERATION(greater, a < b ? b : a)
PTXWATCH_OPERATION(bit_and, a & b)
PTXWATCH_OPERATION(bit_or, a | b)
PTXWATCH_OPERATION(bit_xor, a ^ b)

template <unsigned Size, class Parent, class T, class Operation>
PTXWATCH_DEVICE auto reduce(const thread_block_tile<Size, Parent>& tile, T value, Operation&& operation) {
    decltype(operation(value, value)) result = value;
    for (unsigned distance = Size / 2; distance > 0; distance /= 2)
        result = operation(result, tile.shfl_xor(result, distance));
    return result;
}

}
