from fastnb.kernels.screen.base import Screening

RUN: int

class CodeScreening(Screening): ...
