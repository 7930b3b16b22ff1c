# Whether a row's chosen class is likely enough, told by bounds that spare most rows any exp.
# Each test gives the class, or n_classes for the fallback, or UNTOLD.

cdef enum:
    UNTOLD = -1

cdef struct Choice:
    Py_ssize_t n_classes
    const double* leanings  # added to the scores to choose; none is above 0. NULL without a rule
    double lowest  # of the leanings
    double least  # the probability below which a row gets the fallback
    # The others' odds against the chosen class, with room for rounding, and the leads that decide.
    double sure_odds, unsure_odds, sure_lead, unsure_lead

cdef union Rough:
    double value
    int64_t bits


cdef inline Choice choice_of(
    const double* leanings, Py_ssize_t n_classes, double least, double temperature
) noexcept nogil:
    cdef Py_ssize_t c
    cdef Choice choice = Choice(n_classes, leanings, 0, least, 0, 0, 0, 0)
    for c in range(n_classes if leanings else 0):
        choice.lowest = min(choice.lowest, leanings[c])
    if least:
        choice.sure_odds = max((1 - 1e-9) / least - 1, 1e-17)  # smaller odds vanish beside 1
        choice.unsure_odds = (1 + 1e-9) / least - 1
        choice.sure_lead = temperature * log(max(1, n_classes - 1) / choice.sure_odds)
        choice.unsure_lead = -temperature * log(choice.unsure_odds)
    return choice


cdef inline Py_ssize_t by_lead(
    const Choice* choice, Py_ssize_t best, double lead, double slack
) noexcept nogil:
    """`lead` is over the next class, with the leanings, and is right to within `slack`."""
    lead -= choice.leanings[best]
    cdef Py_ssize_t is_sure = lead + choice.lowest - slack > choice.sure_lead
    cdef Py_ssize_t is_unsure = lead + slack < choice.unsure_lead
    return UNTOLD + ((best + 1) & -is_sure) + ((choice.n_classes + 1) & -is_unsure)


cdef inline Py_ssize_t by_odds(
    const Choice* choice, Py_ssize_t best, double odds, double spread
) noexcept nogil:
    """`odds` is a sum of `rough_exp`, over scores whose errors can scale it by `spread`."""
    cdef Py_ssize_t is_sure = odds * spread < choice.sure_odds
    cdef Py_ssize_t is_unsure = odds > 1.062 * spread * choice.unsure_odds
    return UNTOLD + ((best + 1) & -is_sure) + ((choice.n_classes + 1) & -is_unsure)


cdef inline double rough_exp(double x) noexcept nogil:
    """From exp(x) to 1.062 times that, for x within 700: the chords between the powers of two."""
    cdef Rough rough
    x = x if x > -700 else -700
    x = x if x < 700 else 700
    rough.bits = <int64_t>((x * 1.4426950408889634 + 1023) * 4503599627370496.0)
    return rough.value
