from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.score.answer import Answer

def answer_scores(answer: Answer, given: NDArray[Any], start: int, stop: int) -> None: ...
def place_answers(
    own: NDArray[Any],
    rows: NDArray[Any],
    probabilities: NDArray[Any],
    likeliest: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
