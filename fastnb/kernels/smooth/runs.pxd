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
    s = (m - 1) / (m + 1). As s^2 < 0.03, ten terms of that series leave 3e-17.
    """
    cdef Bits m, n
    m.value = x
    n.bits = (m.bits + (0x3FF0000000000000ULL - 0x3FE6A09E667F3BCDULL)) >> 52  # n + 1023
    m.bits -= (n.bits - 1023) << 52
    n.bits |= 0x4330000000000000ULL  # 2^52 + n + 1023: only AVX-512 converts 64-bit integers
    cdef double s = (m.value - 1) / (m.value + 1), z = s * s
    cdef double series = 2.0 / 19
    series = series * z + 2.0 / 17
    series = series * z + 2.0 / 15
    series = series * z + 2.0 / 13
    series = series * z + 2.0 / 11
    series = series * z + 2.0 / 9
    series = series * z + 2.0 / 7
    series = series * z + 2.0 / 5
    series = series * z + 2.0 / 3
    series = series * z + 2.0
    return (n.value - (4503599627370496.0 + 1023)) * 0.6931471805599453 + s * series
