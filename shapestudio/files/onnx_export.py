"""A model as ONNX, from coordinates to probabilities."""

import json
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

from shapestudio import __version__
from shapestudio.files.disk import replacing
from shapestudio.files.onnx_graph import Graph, Pair, Tensor
from shapestudio.study.models import Model
from shapestudio.study.samples import point_names


def save_onnx(model: Model, path: Path) -> None:
    """Run the classifier's own code on a recording stand-in, and write what it did."""
    graph, k = Graph(), model.classifier.inputs_
    example = np.random.default_rng(0).normal(size=(2, k, 2)).astype(np.float32)
    shapes = Tensor(graph, "shapes", example).astype(float)
    z = Pair(shapes[:, :, :1], shapes[:, :, 1:]).reshape((-1, k))
    result = model.classifier.probabilities(z).astype(np.float32)
    graph.nodes.append(helper.make_node("Identity", [result.name], ["probabilities"]))
    classes = model.classes_.tolist()
    whole = helper.make_graph(
        graph.nodes,
        "shapestudio",
        [helper.make_tensor_value_info("shapes", TensorProto.FLOAT, ["n", k, 2])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["n", len(classes)])],
        list(graph.constants.values()),
    )
    exported = helper.make_model(
        whole,
        opset_imports=[helper.make_opsetid("", 18)],
        ir_version=8,
        producer_name="ShapeStudio",
        producer_version=__version__,
        doc_string=f"Takes {model.use} of {k} points, x right and y down.",
    )
    names = point_names(model.scheme) if model.use == "landmarks" else []
    about = {"classes": classes, "points": names, "unit": model.unit, "card": model.card}
    helper.set_model_props(exported, {key: json.dumps(value) for key, value in about.items()})
    with replacing(path) as draft:
        draft.write_bytes(exported.SerializeToString())
