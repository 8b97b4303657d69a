"""This writes the projection as an ONNX graph."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from badgegate.arrays import Floats
from badgegate.hashing.projection import INPUT, OUTPUT

# Every onnxruntime that a door may have loads these; the newest opset that onnx writes, it may not.
_OPSET, _IR_VERSION = 17, 9


def projection_graph(means: Sequence[Floats], matrices: Sequence[Floats], unit: Sequence[bool]) -> bytes:
    """Subtract each zone's mean, multiply by its matrix (features x directions), and if `unit` scale to length 1."""
    zones = range(len(matrices))
    nodes = [helper.make_node("Split", [INPUT], [f"f{zone}" for zone in zones], axis=0)]
    constants = [numpy_helper.from_array(np.array([-1]), "flat")]
    for zone, mean, matrix in zip(zones, means, matrices, strict=True):
        # Half precision halves the bundle. onnxruntime widens the weights once, when it loads them.
        largest = np.abs(matrix).max().astype(np.float32)
        weights = (matrix / largest).astype(np.float16)
        constants += [
            numpy_helper.from_array(weights, f"half{zone}"),
            numpy_helper.from_array(mean.astype(np.float32), f"mean{zone}"),
        ]
        nodes += [
            helper.make_node("Cast", [f"half{zone}"], [f"weights{zone}"], to=TensorProto.FLOAT),
            helper.make_node("Sub", [f"f{zone}", f"mean{zone}"], [f"centred{zone}"]),
            helper.make_node("MatMul", [f"centred{zone}", f"weights{zone}"], [f"projected{zone}"]),
        ]
        if unit[zone]:
            nodes.append(helper.make_node("LpNormalization", [f"projected{zone}"], [f"scaled{zone}"], axis=1))
        else:
            constants.append(numpy_helper.from_array(np.array([largest]), f"scale{zone}"))
            nodes.append(helper.make_node("Mul", [f"projected{zone}", f"scale{zone}"], [f"scaled{zone}"]))
    nodes += [
        helper.make_node("Concat", [f"scaled{zone}" for zone in zones], ["row"], axis=1),
        helper.make_node("Reshape", ["row", "flat"], [OUTPUT]),
    ]
    features = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [len(zones), len(means[0])])
    vector = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, [sum(matrix.shape[1] for matrix in matrices)])
    graph = helper.make_graph(nodes, "projection", [features], [vector], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
    serialised: bytes = model.SerializeToString()
    return serialised
