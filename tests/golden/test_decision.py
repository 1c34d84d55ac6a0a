import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rin_hw.golden.decision import decide
from rin_hw.golden.model import FULL_TURN, NO_POSE, ObjectClass, Readout


def answer(*rings, symmetry=1, **readout):
    classes = (ObjectClass(name="part", symmetry=symmetry),) * len(rings)
    return decide(Readout(classes=classes, **readout), np.array(rings, np.int16).T[None])[0]


@given(st.floats(0, 360, exclude_max=True))
def test_the_angle_is_the_vertex_of_a_parabola(degrees):
    away = ((np.arange(12) + 0.5) * 30 - degrees + 180) % 360 - 180
    angle = answer((2000 - away**2 / 2).clip(-2000).round())["angle"] / FULL_TURN * 360
    assert abs((angle - degrees + 180) % 360 - 180) < 0.06


def test_ties_go_to_the_lowest_class_and_orientation():
    result = answer([0, 0, 0, 0], [0, 9, 0, 9], [9, 0, 0, 0])
    assert (result["class_index"], result["angle"], result["confidence"]) == (
        1,
        FULL_TURN * 3 // 8,
        0,
    )


def test_confidence_rests_on_margin_and_on_height():
    assert answer([300, 0, 0], [0, 100, 0])["confidence"] == 200
    assert answer([30, 0, 0], [-900, -900, -900])["confidence"] == 30
    assert answer([-5, -90, -90])["confidence"] == 0
    assert [answer([peak, 0, 0], reject_below=50)["rejected"] for peak in (49, 50)] == [1, 0]


def test_symmetry_zero_and_direction():
    at_225 = [0, 0, 9, 0]
    eighth = FULL_TURN // 8
    assert answer(at_225)["angle"] == 5 * eighth
    assert answer(at_225, symmetry=2)["angle"] == eighth
    assert answer(at_225, zero=2 * eighth)["angle"] == 3 * eighth
    assert answer(at_225, zero=2 * eighth, clockwise=True)["angle"] == 5 * eighth
    assert answer(at_225, symmetry=NO_POSE)[["symmetry", "angle"]].tolist() == (0, 0)
