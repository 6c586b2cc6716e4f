#include "simd/simd.h"

#include <stdlib.h>
#include <string.h>

/* From the plainest to the best, each with the test of whether this processor has it. */
#if defined(__x86_64__)
#define INSTRUCTION_SETS(X)                                                                        \
    X(scalar, true)                                                                                \
    X(sse2, true)                                                                                  \
    X(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                       \
    X(avx512, __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&          \
                  __builtin_cpu_supports("avx512vl"))
#elif defined(__aarch64__)
#define INSTRUCTION_SETS(X) X(scalar, true) X(neon, true)
#else
#define INSTRUCTION_SETS(X) X(scalar, true)
#endif

#define DECLARE(name, present) extern const struct simd simd_##name##_4, simd_##name##_8;
INSTRUCTION_SETS(DECLARE)

struct instruction_set {
    const char *name;
    bool present;
    const struct simd *single_precision, *double_precision;
};

static struct instruction_set best_allowed(void) {
#define DESCRIBE(name, present) {#name, present, &simd_##name##_4, &simd_##name##_8},
    const struct instruction_set sets[] = {INSTRUCTION_SETS(DESCRIBE)};
    const char *cap = getenv("PERCEP_ISA");
    size_t best = 0;
    while (best + 1 < sizeof sets / sizeof *sets && sets[best + 1].present &&
           !(cap && strcmp(cap, sets[best].name) == 0))
        best++;
    return sets[best];
}

const char *percep_instruction_set(void) {
    return best_allowed().name;
}

const struct simd *simd_choose(bool double_precision) {
    struct instruction_set set = best_allowed();
    return double_precision ? set.double_precision : set.single_precision;
}
