/* Finds the best of a row's classes, four at a time. Other levels have plain loops. */
#ifndef FASTNB_LARGEST_H
#define FASTNB_LARGEST_H

#include <math.h>
#include <stdint.h>

#include "simd.h"

#if defined(__GNUC__) && defined(__x86_64__)

#include <immintrin.h>

static inline FASTNB_AVX2 __m256d largest_in_all(__m256d x) {
    x = _mm256_max_pd(x, _mm256_permute2f128_pd(x, x, 1));
    return _mm256_max_pd(x, _mm256_permute_pd(x, 5));
}

/* The first of the largest among 4 to 32 scores. A NaN wins only if it comes first. */
static inline FASTNB_AVX2 int first_largest_avx2(const double *scores, int n) {
    const __m256d last = _mm256_loadu_pd(scores + n - 4); /* it may overlap the one before */
    __m256d top = _mm256_max_pd(last, _mm256_set1_pd(scores[0]));
    for (int c = 0; c < n - 4; c += 4) top = _mm256_max_pd(_mm256_loadu_pd(scores + c), top);
    top = largest_in_all(top);
    uint32_t hits = (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(last, top, _CMP_EQ_OQ)) << (n - 4);
    for (int c = 0; c < n - 4; c += 4) {
        const __m256d own = _mm256_loadu_pd(scores + c);
        hits |= (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(own, top, _CMP_EQ_OQ)) << c;
    }
    return hits ? __builtin_ctz(hits) : 0;
}

/* The best of offsets[c] + unit * sums[c], and its lead. The offsets are padded with -inf. */
static inline FASTNB_AVX2 int leader_avx2(
    const double *offsets, double unit, const float *sums, int n, double *lead
) {
    __m256d first = _mm256_set1_pd(-INFINITY), second = first, places = _mm256_setzero_pd();
    __m256d place = _mm256_setr_pd(0, 1, 2, 3);
    for (int c = 0; c < n; c += 4, place += 4) {
        const __m256d sum = _mm256_cvtps_pd(_mm_loadu_ps(sums + c));
        const __m256d own = _mm256_loadu_pd(offsets + c) + unit * sum;
        places = _mm256_blendv_pd(places, place, _mm256_cmp_pd(own, first, _CMP_GT_OQ));
        second = _mm256_max_pd(second, _mm256_min_pd(first, own));
        first = _mm256_max_pd(first, own);
    }
    const __m256d top = largest_in_all(first), is_top = _mm256_cmp_pd(first, top, _CMP_EQ_OQ);
    const int hits = _mm256_movemask_pd(is_top);
    second = largest_in_all(_mm256_blendv_pd(first, second, is_top));
    *lead = hits & (hits - 1) ? 0 : _mm256_cvtsd_f64(top - second);
    return (int)_mm256_cvtsd_f64(largest_in_all(_mm256_and_pd(places, is_top)));
}

#define HAS_AVX2 1

#else

#define first_largest_avx2(scores, n) 0
#define leader_avx2(offsets, unit, sums, n, lead) 0
#define HAS_AVX2 0

#endif

#endif
