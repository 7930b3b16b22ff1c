/* Turns eight rows of floats into columns, at AVX2. Other levels have only the plain loop. */
#ifndef FASTNB_TURN_H
#define FASTNB_TURN_H

#include <stdint.h>

#include "simd.h"

#if HAS_AVX2

#include <immintrin.h>

/* out[j * out_step + r] = rows[r * n + j], for j up to n rounded up to four. */
static inline FASTNB_AVX2 void turn_eight_avx2(
    const float *rows, intptr_t n, float *out, intptr_t out_step
) {
    for (intptr_t j = 0; j < n; j += 4, out += 4 * out_step) {
        __m256 pairs[4]; /* of row r and row r + 4 */
        for (int r = 0; r < 4; r++) {
            const __m256 low = _mm256_castps128_ps256(_mm_loadu_ps(rows + r * n + j));
            pairs[r] = _mm256_insertf128_ps(low, _mm_loadu_ps(rows + (r + 4) * n + j), 1);
        }
        const __m256 a = _mm256_unpacklo_ps(pairs[0], pairs[1]);
        const __m256 b = _mm256_unpacklo_ps(pairs[2], pairs[3]);
        const __m256 c = _mm256_unpackhi_ps(pairs[0], pairs[1]);
        const __m256 d = _mm256_unpackhi_ps(pairs[2], pairs[3]);
        _mm256_storeu_ps(out, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_storeu_ps(out + out_step, _mm256_shuffle_ps(a, b, 0xEE));
        _mm256_storeu_ps(out + 2 * out_step, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_storeu_ps(out + 3 * out_step, _mm256_shuffle_ps(c, d, 0xEE));
    }
}

#else

#define turn_eight_avx2(...) ((void)0)

#endif

#endif
