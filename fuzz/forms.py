"""Gives even the fuzzers' small tables either form."""

from fastnb.engine import stores

FORMS = {
    "dense": (stores.DENSE_CELLS, stores.SPARSE_FILL),
    "sparse": (0, 1e9),
    "changing": (8, 0.1),
}


def use_form(form: str) -> None:
    stores.DENSE_CELLS, stores.SPARSE_FILL = FORMS[form]
    stores.DENSE_CELLS_OF_FEW = stores.DENSE_CELLS
