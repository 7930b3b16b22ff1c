from fastnb.kernels.screen.base import Screening

DEPTH: int

class NormalScreening(Screening): ...
