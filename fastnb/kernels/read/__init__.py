"""Reads any matrix a tile at a time, and numbers labels."""

from fastnb.kernels.read.bounds import Bounds as Bounds
from fastnb.kernels.read.dealing import shuffle as shuffle
from fastnb.kernels.read.dealing import deal_rows as deal_rows
from fastnb.kernels.read.extremes import find_extremes as find_extremes
from fastnb.kernels.read.labels import number_values as number_values
from fastnb.kernels.read.labels import number_objects as number_objects
from fastnb.kernels.read.labels import take_objects as take_objects
from fastnb.kernels.read.labels import renumber as renumber
from fastnb.kernels.read.labels import group_rows as group_rows
from fastnb.kernels.read.labels import tally_small as tally_small
from fastnb.kernels.read.matrix import is_readable as is_readable
from fastnb.kernels.read.matrix import Matrix as Matrix
from fastnb.kernels.read.reader import Meaning as Meaning
from fastnb.kernels.read.reader import Rule as Rule
from fastnb.kernels.read.reader import Reader as Reader
from fastnb.kernels.system.cpu import levels as cpu_levels
from fastnb.kernels.system.cpu import level as cpu_level
from fastnb.kernels.system.cpu import set_level as set_cpu_level
from fastnb.kernels.system.pages import track as track_pages
from fastnb.kernels.system.pages import untrack as untrack_pages
from fastnb.kernels.system.scratch import Scratch as Scratch
