from fastnb.kernels.screen.base import Screening

LONGEST_ROW: int
PAIRS: int
WORDS: int

class ListScreening(Screening): ...
