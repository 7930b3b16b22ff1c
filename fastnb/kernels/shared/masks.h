/* Which of 32 bytes are not zero, as a mask whose lowest bit is the first byte's. */
#ifndef FASTNB_MASKS_H
#define FASTNB_MASKS_H

#include <stdint.h>

#include "simd.h"

/* Eight bytes at a time, in a general register. */
static inline uint32_t nonzero_bytes(const uint8_t *bytes) {
    const uint64_t low = 0x7F7F7F7F7F7F7F7F;
    uint32_t mask = 0;
    for (int at = 0; at < 32; at += 8) {
        const uint8_t *b = bytes + at;
        /* One load, and the same value in either byte order. */
        uint64_t eight = (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 |
                         (uint64_t)b[3] << 24 | (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 |
                         (uint64_t)b[6] << 48 | (uint64_t)b[7] << 56;
        uint64_t tops = (((eight & low) + low) | eight) & ~low;
        /* The product moves bit 8i + 7 to bit 56 + i. */
        mask |= (uint32_t)(tops * 0x0002040810204081 >> 56) << at;
    }
    return mask;
}

#if defined(__GNUC__) && defined(__x86_64__)

static inline FASTNB_AVX2 uint32_t nonzero_bytes_avx2(const uint8_t *bytes) {
    typedef char block __attribute__((vector_size(32), aligned(1), may_alias));
    return ~(uint32_t)__builtin_ia32_pmovmskb256((block)(*(const block *)bytes == 0));
}

#else

#define nonzero_bytes_avx2 nonzero_bytes

#endif

#endif
