class TermKernel:
    n_columns: int
    n_classes: int
    lanes: int
    factor: float
