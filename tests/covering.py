"""Thins a test's cross product of parameters, losing no value or no pair of values."""

from itertools import combinations


def covering(items, strength):
    """Few of one test's cases, such that any `strength` values that met in a case still do."""

    def met_in(item):
        values = [(name, id(value)) for name, value in item.callspec.params.items()]
        return set(combinations(values, min(strength, len(values))))

    met, kept = {item: met_in(item) for item in items}, set()
    lacking = set().union(*met.values())
    while lacking:
        best = max(items, key=lambda item: len(met[item] & lacking))
        kept.add(best)
        lacking -= met[best]
    return kept
