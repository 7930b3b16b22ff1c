# The loops from each type of value to each type of cell. They are many, so they are compiled here
# alone, and not into each of their callers.


cdef inline void write_cell(value x, cell* out) noexcept nogil:
    if cell is int32_t:
        out[0] = code_of(x)
    else:
        out[0] = <cell>x


cdef inline void convert_values(
    const value* source, const Conversion* job, cell* out
) noexcept nogil:
    cdef Py_ssize_t i, n = job.n, step = job.step
    cdef uint64_t bits = 0
    cdef Bits shifted
    # AVX2 neither clamps nor converts vectors of int64. Usual values have a shorter way.
    if cell is not int32_t and value is int64_t:
        for i in range(n):
            bits |= <uint64_t>source[i * step] + (1ULL << 51)
            shifted.bits = <uint64_t>source[i * step] + 0x4338000000000000ULL
            out[i] = <cell>(shifted.value - 6755399441055744.0)  # those bits: 1.5 * 2^52
        if not bits >> 52:
            return
    if cell is int32_t and value is int64_t:
        for i in range(n):
            bits |= source[i * step]
            out[i] = <int32_t>source[i * step]
        if bits <= LARGEST_CODE:
            return
    for i in range(n if step == 1 else 0):  # apart from the next loop, so that it vectorises
        write_cell(source[i], out + i)
    for i in range(0 if step == 1 else n):
        write_cell(source[i * step], out + i)


cdef inline void convert_to(const Conversion* job, cell* out) noexcept nogil:
    if job.value_type == FLOAT64:
        convert_values(<const double*>job.values, job, out)
    elif job.value_type == FLOAT32:
        convert_values(<const float*>job.values, job, out)
    elif job.value_type == INT64:
        convert_values(<const int64_t*>job.values, job, out)
    elif job.value_type == INT32:
        convert_values(<const int32_t*>job.values, job, out)
    elif job.value_type == INT16:
        convert_values(<const int16_t*>job.values, job, out)
    elif job.value_type == INT8:
        convert_values(<const int8_t*>job.values, job, out)
    elif job.value_type == UINT64:
        convert_values(<const uint64_t*>job.values, job, out)
    elif job.value_type == UINT32:
        convert_values(<const uint32_t*>job.values, job, out)
    elif job.value_type == UINT16:
        convert_values(<const uint16_t*>job.values, job, out)
    else:
        convert_values(<const uint8_t*>job.values, job, out)


cdef int convert "convert"(void* given, int level) noexcept nogil:
    cdef const Conversion* job = <Conversion*>given
    if job.out_type == FLOAT64:
        convert_to(job, <double*>job.out)
    elif job.out_type == FLOAT32:
        convert_to(job, <float*>job.out)
    else:
        convert_to(job, <int32_t*>job.out)
    return 0


cdef void run_conversion(Conversion* job) noexcept nogil:
    convert_at(level_in_use(), job)
