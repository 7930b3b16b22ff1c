from fastnb.kernels.smooth.logs cimport Memo


cdef void take_logs(double* x, Py_ssize_t n, Memo* memos) noexcept nogil
