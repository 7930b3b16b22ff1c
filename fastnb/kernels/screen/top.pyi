from fastnb.kernels.screen.listed import ListScreening

MOST_WANTED: int

class TopScreening(ListScreening): ...
