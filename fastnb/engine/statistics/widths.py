from fastnb.engine.distributions.categorical import fits as fits  # SHIM
from fastnb.engine.distributions.categorical import most_slots as most_slots
