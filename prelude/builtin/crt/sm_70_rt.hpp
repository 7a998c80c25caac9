// clang's own intrinsics header includes this one, and needs nothing from it.
