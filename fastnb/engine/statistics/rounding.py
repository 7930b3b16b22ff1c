from fastnb.engine.statistics.likelihood import NotLearnt as NotLearnt  # SHIM
from fastnb.kernels.count import settle as settle
