"""Turns counts into logarithms."""

from fastnb.kernels.smooth.chosen import smooth_chosen_presence as smooth_chosen_presence
from fastnb.kernels.smooth.chosen import sum_absences as sum_absences
from fastnb.kernels.smooth.counts import smooth_counts as smooth_counts
from fastnb.kernels.smooth.counts import smooth_cells as smooth_cells
from fastnb.kernels.smooth.counts import sum_weights as sum_weights
from fastnb.kernels.smooth.counts import scale_weights as scale_weights
from fastnb.kernels.smooth.dense import smooth_presence as smooth_presence
from fastnb.kernels.smooth.dense import smooth_missing as smooth_missing
from fastnb.kernels.smooth.dense import smooth_categories as smooth_categories
from fastnb.kernels.smooth.density import sum_kernels as sum_kernels
from fastnb.kernels.smooth.sparse import smooth_listed_counts as smooth_listed_counts
from fastnb.kernels.smooth.sparse import smooth_listed_presence as smooth_listed_presence
