"""Gives even the fuzzers' small tables either form."""

from fastnb.engine.statistics import forms

FORMS = {
    "dense": (forms.DENSE_CELLS, forms.SPARSE_FILL),
    "sparse": (0, 1e9),
    "changing": (8, 0.1),
}


def use_form(form: str) -> None:
    forms.DENSE_CELLS, forms.SPARSE_FILL = FORMS[form]
    forms.DENSE_CELLS_OF_FEW = forms.DENSE_CELLS
