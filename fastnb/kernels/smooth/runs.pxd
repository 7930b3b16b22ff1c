# Sums and logarithms over a run of numbers, in forms that vectorise.

from fastnb.kernels.system.simd cimport Bits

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
    """log(x) for a positive normal number.

    x = 2^n m with m within a factor of sqrt(2) of 1, and log(m) = 2 atanh(s) for
    s = (m - 1) / (m + 1). As s^2 < 0.03, ten terms of that series leave 3e-17. Its first is
    written as (m - 1) (1 - s), so that the rounding of s reaches only the small part.
    """
    cdef Bits m, n
    m.value = x
    n.bits = (m.bits + (0x3FF0000000000000ULL - 0x3FE6A09E667F3BCDULL)) >> 52  # n + 1023
    m.bits -= (n.bits - 1023) << 52
    n.bits |= 0x4330000000000000ULL  # 2^52 + n + 1023: only AVX-512 converts 64-bit integers
    cdef double s = (m.value - 1) / (m.value + 1), z = s * s
    cdef double z2 = z * z, z4 = z2 * z2  # in pairs, so that few steps wait for each other
    cdef double low = (2.0 / 9 * z + 2.0 / 7) * z2 + (2.0 / 5 * z + 2.0 / 3)
    cdef double high = (2.0 / 17 * z + 2.0 / 15) * z2 + (2.0 / 13 * z + 2.0 / 11)
    cdef double series = (2.0 / 19 * z4 + high) * z4 + low
    cdef double whole = n.value - (4503599627370496.0 + 1023)
    cdef double small = s * ((m.value - 1) - series * z) - whole * 1.9082149292705877e-10
    return whole * 0.6931471803691238 + ((m.value - 1) - small)
