/* Finds the best class of four rows at a time, one in each lane. Other levels have plain loops.
 *
 * The first of equal classes wins. The results are written for the rows rounded up to four.
 */
#ifndef FASTNB_LARGEST_H
#define FASTNB_LARGEST_H

#include <math.h>
#include <stdint.h>

#include "simd.h"

#if HAS_AVX2

#include <immintrin.h>

#define FOUR_ROWS(type, rows, step)                                     \
    const type *a = (rows) + (step) * row,                              \
               *b = row + 1 < n_rows ? a + (step) : a,                  \
               *c = row + 2 < n_rows ? b + (step) : b,                  \
               *d = row + 3 < n_rows ? c + (step) : c

/* Of scores[row * n + class]. It returns whether every winner's score is finite. */
static inline FASTNB_AVX2 int best_classes_avx2(
    const double *scores, intptr_t n, intptr_t n_rows, int32_t *classes
) {
    __m256d zeros = _mm256_setzero_pd(); /* until an infinity or a NaN makes a NaN of one */
    for (intptr_t row = 0; row < n_rows; row += 4) {
        FOUR_ROWS(double, scores, n);
        __m256d first = _mm256_setr_pd(a[0], b[0], c[0], d[0]);
        __m256d best = _mm256_setzero_pd(), place = best;
        for (intptr_t i = 1; i < n; i++) {
            const __m256d own = _mm256_setr_pd(a[i], b[i], c[i], d[i]);
            place += 1;
            best = _mm256_blendv_pd(best, place, _mm256_cmp_pd(own, first, _CMP_GT_OQ));
            first = _mm256_max_pd(own, first);
        }
        _mm_storeu_si128((__m128i *)(classes + row), _mm256_cvttpd_epi32(best));
        zeros += first - first;
    }
    return !_mm256_movemask_pd(_mm256_cmp_pd(zeros, zeros, _CMP_UNORD_Q));
}

/* Of offsets[class] + unit * sums[row * step + class * class_step], with its lead over the next.
 * A NaN spoils both, so a row that may have one must have an infinite error. */
static inline FASTNB_AVX2 void leaders_avx2(
    const double *offsets, double unit, const float *sums, intptr_t step, intptr_t class_step,
    intptr_t n, intptr_t n_rows, int32_t *classes, double *leads
) {
    for (intptr_t row = 0; row < n_rows; row += 4) {
        FOUR_ROWS(float, sums, step);
        __m256d first = _mm256_set1_pd(-INFINITY), second = first;
        __m256d best = _mm256_setzero_pd(), place = best;
        for (intptr_t i = 0; i < n; i++, place += 1) {
            const __m256d sum = _mm256_cvtps_pd(
                class_step > 1 ? _mm_loadu_ps(a + i * class_step) : _mm_setr_ps(a[i], b[i], c[i], d[i]));
            const __m256d own = offsets[i] + unit * sum;
            best = _mm256_blendv_pd(best, place, _mm256_cmp_pd(own, first, _CMP_GT_OQ));
            second = _mm256_max_pd(second, _mm256_min_pd(first, own));
            first = _mm256_max_pd(first, own);
        }
        _mm_storeu_si128((__m128i *)(classes + row), _mm256_cvttpd_epi32(best));
        _mm256_storeu_pd(leads + row, first - second);
    }
}

#else

#define best_classes_avx2(...) 0
#define leaders_avx2(...) ((void)0)

#endif

#endif
