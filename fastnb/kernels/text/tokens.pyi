from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.text.vocabulary import Vocabulary

class Tokens:
    vocabulary: Vocabulary
    size: int
    n_documents: int
    def sampled_numbers(self, most: int) -> NDArray[Any]: ...
    def all_numbers(self) -> NDArray[Any]: ...
    def all_ends(self) -> NDArray[Any]: ...
