"""Cuts documents into terms, and counts them."""

from fastnb.kernels.text.bag import Weighting as Weighting
from fastnb.kernels.text.bag import count_terms as count_terms
from fastnb.kernels.text.documents import Documents as Documents
from fastnb.kernels.text.given import take_tokens as take_tokens
from fastnb.kernels.text.ngrams import Unit as Unit
from fastnb.kernels.text.ngrams import join_ngrams as join_ngrams
from fastnb.kernels.text.plain import Trait as Trait
from fastnb.kernels.text.plain import plain_lengths as plain_lengths
from fastnb.kernels.text.porter import porter_stems as porter_stems
from fastnb.kernels.text.scan import Role as Role
from fastnb.kernels.text.scan import Symbols as Symbols
from fastnb.kernels.text.scan import rows_with as rows_with
from fastnb.kernels.text.scan import scan as scan
from fastnb.kernels.text.strings import number_strings as number_strings
from fastnb.kernels.text.tokens import Tokens as Tokens
from fastnb.kernels.text.vocabulary import Vocabulary as Vocabulary
