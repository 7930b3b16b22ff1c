# The logarithms of one cell, for the dense tables and for the lists.

from libc.math cimport log
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef enum:
    MEMO_BITS = 10

# Most counts are small whole numbers, so a few logarithms serve nearly every cell.
cdef struct Memo:
    double x, y, first, second

ctypedef Memo Memos[1 << MEMO_BITS]  # it starts as zeros

cdef struct Presence:
    double log_odds, log_absent
    int veto  # 1 if the column can't be present, -1 if it can't be absent


cdef inline Memo* memo_for(Memo* memos, double x) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, 8)
    return memos + (((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - MEMO_BITS))


cdef inline double finite_log(double x, Memo* memos) noexcept nogil:
    """log(x), or 0 for x = 0."""
    cdef Memo* memo = memo_for(memos, x)
    if memo.x != x:
        memo.x, memo.first = x, log(x) if x > 0 else 0.0
    return memo.first


cdef inline double absence(double weight, double present, double missing) noexcept nogil:
    """Sums of fractional weights leave a residue where nothing is absent."""
    cdef double rest = (weight - missing) - present
    return rest if rest > 1e-13 * weight else 0.0


cdef inline Presence presence_of(
    double count, double missing, double class_weight, double alpha, Memo* memos
) noexcept nogil:
    cdef double present = count + alpha, absent = absence(class_weight, count, missing) + alpha
    if not (present > 0 and absent > 0):
        return Presence(
            0.0, 0.0 if present + absent > 0 else log(0.5), <int>(present == 0) - <int>(absent == 0)
        )
    cdef Memo* memo = memo_for(memos, absent + present * 0.37)
    if memo.x != present or memo.y != absent:
        memo[0] = Memo(present, absent, log(present / absent), log(absent / (present + absent)))
    return Presence(memo.first, memo.second, 0)
