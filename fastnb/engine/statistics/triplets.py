from fastnb.engine.statistics.forms import Triplets as Triplets  # SHIM
