from fastnb.engine.inputs.batch import Batch as Batch  # SHIM
