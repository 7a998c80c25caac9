// clang's CUDA wrapper includes this header of cuRAND, and needs nothing from it.
