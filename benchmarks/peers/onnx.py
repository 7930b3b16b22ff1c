"""ONNX Runtime, which scores a converted scikit-learn model in float32."""

import pytest

from fastnb.engine.runtime.machine import usable_cores

onnxruntime = pytest.importorskip("onnxruntime")
skl2onnx = pytest.importorskip("skl2onnx")

NAME = "ONNX Runtime"


def predict_proba(model, X):
    graph = skl2onnx.to_onnx(model, X[:1], options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    session = onnxruntime.InferenceSession(
        graph.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return lambda: session.run(["probabilities"], {"X": X})[0]
