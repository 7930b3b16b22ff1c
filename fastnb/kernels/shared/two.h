/* Sums a CSR row eight entries a step, at AVX2. Other levels have only the plain loop. */
#ifndef FASTNB_TWO_H
#define FASTNB_TWO_H

#include <stdint.h>

#include "simd.h"

/* Of x * weight * 65536 and of x, and whether any x has its sign set. */
typedef struct { double score, total; int is_signed; } RowSums;

/* Two streams to prefetch, and the bytes in each for one entry. */
typedef struct { const char *values, *indices; intptr_t value_size, index_size; } Ahead;

#if HAS_AVX2

#include <immintrin.h>

#define LOOK_UP(k) own = _mm_insert_epi16(own, weights[columns[i + k]], k)

/* From entry i, and returns the first that it left. That is sooner at a column past `last`. */
static inline FASTNB_AVX2 intptr_t sum_eights_avx2(
    const int16_t *weights, uint32_t last, const uint32_t *columns, const double *x, intptr_t i,
    intptr_t stop, Ahead ahead, RowSums *out
) {
    const __m256i bar = _mm256_set1_epi32((int)last);
    const __m128i zero = _mm_setzero_si128();
    __m256d first = _mm256_setzero_pd(), second = first, total = first, signs = first;
    for (; i + 8 <= stop; i += 8) {
        prefetch(ahead.values + i * ahead.value_size);
        prefetch(ahead.indices + i * ahead.index_size);
        __m256i largest = _mm256_max_epu32(_mm256_loadu_si256((const __m256i *)(columns + i)), bar);
        if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(largest, bar)) != -1) break;
        __m128i own = zero;
        LOOK_UP(0), LOOK_UP(1), LOOK_UP(2), LOOK_UP(3);
        LOOK_UP(4), LOOK_UP(5), LOOK_UP(6), LOOK_UP(7);
        __m256d low = _mm256_loadu_pd(x + i), high = _mm256_loadu_pd(x + i + 4);
        first += low * _mm256_cvtepi32_pd(_mm_unpacklo_epi16(zero, own));
        second += high * _mm256_cvtepi32_pd(_mm_unpackhi_epi16(zero, own));
        total += low + high;
        signs = _mm256_or_pd(signs, _mm256_or_pd(low, high));
    }
    __m256d both = _mm256_hadd_pd(first + second, total);
    *out = (RowSums){both[0] + both[2], both[1] + both[3], _mm256_movemask_pd(signs)};
    return i;
}

#else

#define sum_eights_avx2(weights, last, columns, x, i, stop, ahead, out) (i)

#endif

#endif
