from fastnb.kernels.screen.base import Screening

DEPTH: int
GROUP: int

class DenseScreening(Screening): ...
