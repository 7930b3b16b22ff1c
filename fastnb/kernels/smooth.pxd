# What the other modules use of `smooth`.

from fastnb.kernels.shared.logs cimport Memo

cdef void take_logs(double* x, Py_ssize_t n, Memo* memos) noexcept nogil
