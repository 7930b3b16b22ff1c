/* `find_leaders` for four rows at a time, one in each lane, at AVX2. */
#ifndef FASTNB_LEADERS_H
#define FASTNB_LEADERS_H

#include <math.h>
#include <stdint.h>

#include "simd.h"

#if defined(__GNUC__) && defined(__x86_64__)

#include <immintrin.h>

/* The results are written for the rows rounded up to four. */
static FASTNB_AVX2 void leaders_of_fours(
    const void *sums, int is_narrow, intptr_t step, intptr_t n_rows, intptr_t n_classes,
    const double *offsets, double unit, int32_t *classes, double *firsts, double *seconds
) {
    for (intptr_t row = 0; row < n_rows; row += 4) {
        const intptr_t a = row * step, b = row + 1 < n_rows ? a + step : a;
        const intptr_t c = row + 2 < n_rows ? b + step : b, d = row + 3 < n_rows ? c + step : c;
        __m256d first = _mm256_set1_pd(-INFINITY), second = first;
        __m256d best = _mm256_setzero_pd(), place = best;
        for (intptr_t i = 0; i < n_classes; i++, place += 1) {
            const float *narrow = (const float *)sums + i;
            const double *wide = (const double *)sums + i;
            const __m256d sum = is_narrow
                ? _mm256_cvtps_pd(_mm_setr_ps(narrow[a], narrow[b], narrow[c], narrow[d]))
                : _mm256_setr_pd(wide[a], wide[b], wide[c], wide[d]);
            const __m256d score = (offsets ? offsets[i] : 0.0) + unit * sum;
            best = _mm256_blendv_pd(best, place, _mm256_cmp_pd(score, first, _CMP_GT_OQ));
            second = _mm256_max_pd(second, _mm256_min_pd(first, score));
            first = _mm256_max_pd(score, first);
        }
        _mm_storeu_si128((__m128i *)(classes + row), _mm256_cvttpd_epi32(best));
        _mm256_storeu_pd(firsts + row, first);
        _mm256_storeu_pd(seconds + row, second);
    }
}

#else

#define leaders_of_fours(...) ((void)0)

#endif

#endif
