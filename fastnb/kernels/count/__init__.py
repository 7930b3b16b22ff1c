"""Adds rows into statistics."""

from fastnb.kernels.count.accumulator import Accumulator as Accumulator
from fastnb.kernels.count.accumulator import count_rows as count_rows
from fastnb.kernels.count.cells import MarkedSums as MarkedSums
from fastnb.kernels.count.cells import add_to as add_to
from fastnb.kernels.count.cells import take_from as take_from
from fastnb.kernels.count.cells import FoldCells as FoldCells
from fastnb.kernels.count.lists import ClassLists as ClassLists
from fastnb.kernels.count.moments import RunningMoments as RunningMoments
from fastnb.kernels.count.numbers import count_steps as count_steps
from fastnb.kernels.count.numbers import column_moments as column_moments
from fastnb.kernels.count.pairs import count_pairs as count_pairs
from fastnb.kernels.count.residues import DEFICIT as DEFICIT
from fastnb.kernels.count.residues import settle as settle
from fastnb.kernels.count.residues import subtract as subtract
from fastnb.kernels.count.sums import Sums as Sums
from fastnb.kernels.count.sums import TripletList as TripletList
from fastnb.kernels.count.sums import locate_cells as locate_cells
from fastnb.kernels.count.sums import add_cells as add_cells
from fastnb.kernels.count.widths import LargestCodes as LargestCodes
