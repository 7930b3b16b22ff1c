from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.score.answer import Answer

def answer_scores(answer: Answer, given: NDArray[Any], start: int, stop: int) -> None: ...
