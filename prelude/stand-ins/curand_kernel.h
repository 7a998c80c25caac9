// Stands in for cuRAND's header where that is not installed. The states have their real sizes, and a draw
// reads and writes as much of one as XORWOW's does. Seeding does far less than the real one.
#pragma once

struct curandStateXORWOW { unsigned d, v[5]; int boxmuller_flag, boxmuller_flag_double; float boxmuller_extra; double boxmuller_extra_double; };
struct alignas(16) curandStatePhilox4_32_10 { unsigned d, v[15]; };
struct alignas(8) curandStateMRG32k3a { unsigned d, v[11]; };
typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

#define PTXWATCH_DRAW template <class State> __device__ __forceinline__
PTXWATCH_DRAW unsigned curand(State* state) {
    unsigned mixed = state->v[0] * 2654435761u ^ state->v[4] >> 7;
    for (int nth = 0; nth < 4; nth++) state->v[nth] = state->v[nth + 1];
    return (state->v[4] = mixed) + ++state->d;
}
PTXWATCH_DRAW void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, State* state) {
    unsigned word = seed + 40503 * sequence + offset;
    *state = State{word, {word, word, word, word, word}};
    // No value may look known, since the real ones are others.
    for (int nth = 0; nth < 5; nth++) state->v[nth] = (word + 1) * unsigned(clock());
}
PTXWATCH_DRAW void skipahead(unsigned long long count, State* state) { state->d += count; }
PTXWATCH_DRAW float curand_uniform(State* state) { return curand(state) / 4294967296.f; }
PTXWATCH_DRAW double curand_uniform_double(State* state) { return curand_uniform(state); }
PTXWATCH_DRAW float curand_normal(State* state) { return curand_uniform(state) - .5f; }
PTXWATCH_DRAW double curand_normal_double(State* state) { return curand_normal(state); }
PTXWATCH_DRAW float curand_log_normal(State* state, float mean, float spread) { return mean + spread * curand_normal(state); }
PTXWATCH_DRAW unsigned curand_poisson(State* state, double mean) { return mean * curand_uniform(state); }
PTXWATCH_DRAW uint4 curand4(State* state) { return {curand(state), curand(state), curand(state), curand(state)}; }
PTXWATCH_DRAW float4 curand_uniform4(State* state) { return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)}; }
PTXWATCH_DRAW float2 curand_normal2(State* state) { return {curand_normal(state), curand_normal(state)}; }
PTXWATCH_DRAW float4 curand_normal4(State* state) { return curand_uniform4(state); }
#undef PTXWATCH_DRAW
