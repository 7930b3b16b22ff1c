# Sums and logarithms over a run of numbers, in forms that vectorise.

from fastnb.kernels.shared.simd cimport Bits

cdef enum:
    PARTIAL_SUMS = 8


cdef inline double total(const double* x, Py_ssize_t n) noexcept nogil:
    cdef double sums[PARTIAL_SUMS]
    cdef double result = 0
    cdef Py_ssize_t i, k
    for k in range(PARTIAL_SUMS):
        sums[k] = 0
    for i in range(n // PARTIAL_SUMS):
        for k in range(PARTIAL_SUMS):
            sums[k] += x[i * PARTIAL_SUMS + k]
    for i in range(n - n % PARTIAL_SUMS, n):
        result += x[i]
    for k in range(PARTIAL_SUMS):
        result += sums[k]
    return result


cdef inline double log_of_normal(double x) noexcept nogil:
    """log(x) for a positive normal number, to about a unit in the last place.

    x is 2^n (1 + f), with 1 + f within a factor of sqrt(2) of 1. For s = f / (2 + f), log(1 + f) is
    2 atanh(s), and as s^2 < 0.03, ten terms of that series leave 3e-17. Its first term is written
    as f - s f, so that the rounding of s reaches only the small part.
    """
    cdef Bits m, exponent
    m.value = x
    exponent.bits = (m.bits + (0x3FF0000000000000ULL - 0x3FE6A09E667F3BCDULL)) >> 52  # n + 1023
    m.bits -= (exponent.bits - 1023) << 52
    exponent.bits |= 0x4330000000000000ULL  # 2^52 + n + 1023: only AVX-512 converts 64-bit integers
    cdef double n = exponent.value - (4503599627370496.0 + 1023)
    cdef double f = m.value - 1, s = f / (m.value + 1)
    cdef double z = s * s, z2 = z * z, z4 = z2 * z2
    cdef double low = (2.0 / 9 * z + 2.0 / 7) * z2 + (2.0 / 5 * z + 2.0 / 3)
    cdef double high = (2.0 / 17 * z + 2.0 / 15) * z2 + (2.0 / 13 * z + 2.0 / 11)
    cdef double series = (2.0 / 19 * z4 + high) * z4 + low
    cdef double small = s * (f - series * z) - n * 1.9082149292705877e-10
    return n * 0.6931471803691238 + (f - small)
