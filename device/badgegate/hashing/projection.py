"""The learnt projection, which onnxruntime runs."""

import os

from badgegate.arrays import Floats
from badgegate.errors import BundleError

# onnxruntime decides whether to report telemetry as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

INPUT, OUTPUT = "features", "vector"


class Projection:
    """This runs a model's ONNX graph on one thread."""

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The work takes microseconds. A pool of threads would only spin between frames.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class.
            raise BundleError(f"onnxruntime cannot load the model: {error}") from error

    def __call__(self, features: Floats) -> Floats:
        vector: Floats = self._session.run([OUTPUT], {INPUT: features})[0]
        return vector
