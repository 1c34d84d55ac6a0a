import json

import numpy as np
import onnx
import onnxruntime
from hypothesis import given, settings
from hypothesis import strategies as st

import rin_hw
from rin_hw.golden.onnx_export import to_onnx
from rin_hw.golden.random_model import random_model, random_network, random_pictures


def assert_agrees(model, exported, pictures):
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    names = [output.name for output in session.get_outputs()]
    outputs = dict(zip(names, session.run(None, {"pixels": pictures}), strict=True))
    expected = rin_hw.predict(model, pictures, scores=True)
    angles = [np.nan if each.angle_deg is None else each.angle_deg for each in expected]
    # Predictions round to a thousandth of a degree; a step of the angle is five times that.
    np.testing.assert_allclose(outputs.pop("angle_deg"), angles, rtol=0, atol=0.0011)
    for name, values in outputs.items():
        assert values.tolist() == [getattr(each, name) for each in expected]


@given(st.integers(0, 10_000))
@settings(max_examples=25)
def test_random_networks_agree(seed):
    model = random_model(random_network(seed), seed)
    assert_agrees(model, to_onnx(model), random_pictures(model.network, 5, seed))


def test_symmetry_zero_and_direction_agree(small_model):
    assert_agrees(small_model, to_onnx(small_model), random_pictures(small_model.network, 200))


def test_the_command_exports_the_shipped_model(command, checkout, tmp_path):
    command("export", "--format", "onnx", "--out", tmp_path / "mnist.onnx")
    exported = onnx.load(tmp_path / "mnist.onnx")
    digits = np.load(checkout / "examples/digits.npz")["x"].reshape(-1, 28, 28, 1)
    assert_agrees(rin_hw.load_model(), exported, digits)
    assert json.loads(exported.metadata_props[0].value) == list("0123456789")
