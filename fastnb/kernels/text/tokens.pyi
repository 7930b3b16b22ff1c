from typing import Any, Self

from numpy.typing import NDArray

from fastnb.kernels.text.vocabulary import Vocabulary

class Tokens:
    vocabulary: Vocabulary
    size: int
    n_documents: int
    def __new__(cls, known: Vocabulary | None = None, tells_apart: bool = True) -> Self: ...
    def sampled_numbers(self, most: int) -> NDArray[Any]: ...
    def all_numbers(self) -> NDArray[Any]: ...
    def all_ends(self) -> NDArray[Any]: ...
