# Shuffles rows, and deals them into folds.

cdef extern from "numpy/random/bitgen.h":
    ctypedef struct bitgen_t:
        void* state
        uint32_t (*next_uint32)(void* state) noexcept nogil


def shuffle(int32_t[::1] rows not None, generator):
    """Fisher and Yates's shuffle, from the last row down. A draw that is too large is dropped.

    NumPy keeps a bit generator's stream from one release to the next, and not its own shuffle's.
    """
    cdef bitgen_t* bits = <bitgen_t*>PyCapsule_GetPointer(generator.capsule, "BitGenerator")
    cdef Py_ssize_t drawn, other, last = rows.shape[0] - 1, mask = 0x7FFFFFFF
    with nogil:
        while last > 0:
            while last > mask // 2:  # without a branch on the draw, which would mispredict
                drawn = bits.next_uint32(bits.state) & mask
                other = min(drawn, last)
                rows[last], rows[other] = rows[other], rows[last]
                last -= drawn <= last
            mask //= 2


def deal_rows(
    const int32_t[::1] codes, const int32_t[::1] rows, int32_t[::1] turns, int32_t n_folds
):
    """Each row's fold. The rows come in the order `rows`, and `turns` is each class's next fold."""
    cdef int32_t[::1] folds = np.empty(codes.shape[0], np.int32)
    cdef Py_ssize_t i, later
    cdef int32_t turn
    with nogil:
        for i in range(rows.shape[0]):
            later = rows[min(i + 32, rows.shape[0] - 1)]
            prefetch(&codes[later])
            prefetch(&folds[later])
            folds[rows[i]] = turn = turns[codes[rows[i]]]
            turns[codes[rows[i]]] = (turn + 1) * (turn + 1 < n_folds)
    return np.asarray(folds)
