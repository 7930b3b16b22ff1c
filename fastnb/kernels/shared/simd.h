/* What Cython can't say: vector types, prefetch and per-function instruction sets. */
#ifndef FASTNB_SIMD_H
#define FASTNB_SIMD_H

#if defined(__GNUC__)

#define FASTNB_VECTOR(bytes) __attribute__((vector_size(bytes), aligned(8), may_alias))
typedef double vec2 FASTNB_VECTOR(16);
typedef double vec4 FASTNB_VECTOR(32);
typedef double vec8 FASTNB_VECTOR(64);
typedef float floats4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float floats8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef float floats16 __attribute__((vector_size(64), aligned(4), may_alias));

/* 32-bit words as floats: shifted left by 16, and as they are. */
#define unpack_pairs(words, low, high) do {                                                    \
    typedef int ints __attribute__((vector_size(sizeof(*(low))), aligned(4), may_alias));      \
    typedef unsigned bits __attribute__((vector_size(sizeof(*(low)))));                        \
    ints both = *(const ints *)(words);                                                        \
    *(low) = __builtin_convertvector((ints)((bits)both << 16), __typeof__(*(low)));            \
    *(high) = __builtin_convertvector(both, __typeof__(*(low)));                               \
} while (0)

/* Keeps the sign of any negative lane. The other bits mean nothing. */
#define add_signs(signs, x) do {                                                               \
    typedef long long bits __attribute__((vector_size(sizeof(*(signs)))));                     \
    *(signs) = (__typeof__(*(signs)))((bits)*(signs) | (bits)*(x));                            \
} while (0)

#define vec_clear(v) (*(v) = (__typeof__(*(v))){0})
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_outer(address) __builtin_prefetch(address, 0, 2) /* not into L1 */
#define lowest_bit __builtin_ctzll
#define have_effect() __asm__ volatile("")
#define FASTNB_BASELINE __attribute__((flatten))
#define FASTNB_APART __attribute__((noinline))

#else /* MSVC has no vector types: every "vector" is one number. */

#include <intrin.h>

static inline int lowest_bit(unsigned long long bits) {
    unsigned long at;
    _BitScanForward64(&at, bits);
    return (int)at;
}

typedef double vec2, vec4, vec8;
typedef float floats4, floats8, floats16;

#define unpack_pairs(words, low, high) \
    (*(low) = (float)(int)(*(const unsigned *)(words) << 16), *(high) = (float)*(const int *)(words))

#define add_signs(signs, x) (*(signs) = *(x) < 0 ? -1 : *(signs))

#define vec_clear(v) (*(v) = 0)
#define prefetch(address) ((void)0)
#define prefetch_outer(address) ((void)0)
#define have_effect() ((void)0)
#define FASTNB_BASELINE
#define FASTNB_APART

#endif

#if defined(__GNUC__) && defined(__x86_64__)

#define FASTNB_AVX2 __attribute__((flatten, target("avx2,fma")))
#define FASTNB_AVX512 __attribute__((flatten, target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")))

/* The builtin asks the CPU (cpuid) and the operating system (xgetbv). */
static inline int fastnb_best_level(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
}

#else

#define FASTNB_AVX2
#define FASTNB_AVX512
static inline int fastnb_best_level(void) { return 0; }

#endif

enum { BASELINE, AVX2, AVX512 };

/* Compiles `cdef int NAME "NAME"(void* given, int level)` for each level up to `highest`, and
 * defines `NAME_at(level, job)` to run it. None is inlined, or a loop would hold all it calls. */
#define FASTNB_LOOP(name, highest)                                                                \
    static int name(void *, int);                                                                 \
    static FASTNB_APART FASTNB_BASELINE int name##_0(void *job) { return name(job, BASELINE); }   \
    static FASTNB_APART FASTNB_AVX2 int name##_1(void *job) { return name(job, AVX2); }           \
    static FASTNB_APART FASTNB_AVX512 int name##_2(void *job) { return name(job, AVX512); }       \
    static int name##_at(int level, void *job) {                                                  \
        if (highest == AVX512 && level == AVX512) return name##_2(job);                           \
        return level == BASELINE ? name##_0(job) : name##_1(job);                                 \
    }

#endif
