import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace as changed
from PIL import Image

from rin_hw.golden import reference
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import Conv, Residual
from rin_hw.golden.model import LayerWeights, sum_bounds
from rin_hw.golden.random_model import random_model, random_network, random_pictures
from rin_hw.golden.reorientation import address_map, disc, reorient, sample_points, twin_offset
from rin_hw.support.errors import InputError

seeds = st.integers(0, 10_000)


def plain(size, orientations):
    return Network(
        size=size,
        orientations=orientations,
        classes=1,
        gabor=Gabor(stride=1, kernel=3),
        backbone=(Conv(channels=1),),
        predictor=(1,),
    )


@given(st.integers(8, 64), st.integers(3, 64))
@settings(max_examples=30)
def test_every_sample_blends_four_real_neighbours(size, orientations):
    network = plain(size, orientations)
    indices, weights = address_map(network)
    assert indices.min() >= 0 and indices.max() < size * size
    assert (indices[..., 0] % size < size - 1).all()
    assert (weights.sum(-1) == 225 * disc(network)).all()


def test_a_plane_is_the_picture_turned_clockwise_by_its_half_step_angle():
    network = plain(31, 12)
    row, column = np.mgrid[:31, :31]
    picture = (6 * column + 2 * row).astype(np.uint8)
    planes = reorient(network, picture[None, :, :, None])[0, :, 1:-1, 1:-1, 0]
    inside = disc(network)[1:-1, 1:-1]
    for index, plane in enumerate(planes):
        turned = Image.fromarray(picture.astype("f")).rotate(-30 * (index + 0.5), Image.BILINEAR)
        assert np.abs(plane - np.asarray(turned) * 225 / 256)[inside].max() < 1.2


@given(seeds, st.sampled_from([4, 8, 12, 20]))
@settings(max_examples=40)
def test_a_quarter_turn_shifts_the_scores_by_a_quarter(seed, orientations):
    model = random_model(changed(random_network(seed), orientations=orientations), seed)
    pictures = random_pictures(model.network, 2, seed)
    upright = reference.score_tables(model, pictures)
    turned = reference.score_tables(model, np.rot90(pictures, 1, (1, 2)))
    np.testing.assert_array_equal(turned, np.roll(upright, orientations // 4, 1))


def rounded(total, shift):
    return (2 * total + 2**shift) // 2 ** (shift + 1)


@given(seeds)
@settings(max_examples=15)
def test_the_filter_equals_its_definition_in_plain_integers(seed):
    model = random_model(random_network(seed), seed)
    spec = model.network.gabor
    outputs = reference.stages(model, random_pictures(model.network, 1))
    plane, got = outputs["reorientation"][0, 1].astype(np.int64), outputs["gabor"][0, 1]
    for row, column in np.ndindex(got.shape[:2]):
        window = plane[row * spec.stride :, column * spec.stride :][: spec.kernel, : spec.kernel]
        expected = []
        for colour in np.moveaxis(window, -1, 0):
            for taps, shifts in zip(model.gabor.taps, model.gabor.shifts.tolist(), strict=True):
                columns = rounded(taps[0] @ colour, shifts[0]).clip(0, 255)
                expected += map(rounded, taps[1:] @ columns, shifts[1:], strict=True)
        assert got[row, column].tolist() == np.clip(expected, -128, 127).tolist()


@given(seeds)
@settings(max_examples=25)
def test_layers_equal_their_definition_in_plain_integers(seed):
    model = random_model(random_network(seed), seed)
    outputs = reference.stages(model, random_pictures(model.network, 1))
    for layer, stored in zip(model.network.layers, model.weights, strict=True):
        got, border = outputs[layer.name][0], (layer.padding, layer.padding)
        padded = np.pad(outputs[layer.reads][0].astype(np.int64), [(0, 0), border, border, (0, 0)])
        limits = {"projection": (-128, 127)}.get(layer.kind, (0, 127))
        for place in np.ndindex(got.shape[:3]):
            orientation, row, column = place
            around = np.roll(padded, -orientation, 0)[: layer.span]
            window = around[:, row * layer.stride :, column * layer.stride :]
            window = window[:, : layer.kernel, : layer.kernel]
            if layer.kind == "max_pool":
                value = window.max((0, 1, 2))
            elif layer.kind == "average_pool":
                value = rounded(window.sum((0, 1, 2)), math.ceil(math.log2(layer.kernel**2)))
            else:
                total = (stored.weight * window).sum((1, 2, 3, 4))
                value = rounded(total + stored.bias, stored.shift)
            if layer.adds:
                value += outputs[layer.adds][0][place]
            value = value.clip(*(-2048, 2047) if layer.name == "scores" else limits)
            assert got[place].tolist() == value.tolist()


@pytest.mark.parametrize(("channels", "shortcut"), [(3, "conv1"), (4, "residual2p")])
def test_a_residual_block_adds_its_input_or_a_projection_of_it(channels, shortcut):
    network = changed(plain(8, 4), backbone=(Conv(channels=3), Residual(channels=channels)))
    sources = {layer.name: layer.sources for layer in network.layers}
    assert sources["residual2b"] == ("residual2a", shortcut)
    assert sources["residual2a"] == sources.get("residual2p", ("conv1",)) == ("conv1",)


def test_sum_bounds_are_reached_and_not_passed():
    low, high = sum_bounds(np.array([[3, -2, 0]]), (-128, 127))
    assert (low.item(), high.item()) == (3 * -128 - 2 * 127, 3 * 127 + 2 * 128)


def test_sums_too_wide_to_be_exact_are_refused(small_model):
    first, *others = small_model.weights
    huge = LayerWeights(first.weight, np.full_like(first.bias, 1 << 23), first.shift)
    with pytest.raises(InputError, match="conv1 needs 25-bit sums"):
        replace(small_model, weights=(huge, *others))


def test_pictures_must_be_raw_bytes_of_the_right_shape(small_model):
    with pytest.raises(InputError, match="uint8 pictures"):
        reference.score_tables(small_model, random_pictures(small_model.network, 1) / 255)


@given(st.integers(8, 64), st.integers(2, 32))
def test_the_plane_half_a_turn_on_lies_one_least_step_from_the_same_samples(size, half):
    network = plain(size, 2 * half)
    offsets = np.array([twin_offset(network, each) for each in range(half)])
    assert (np.abs(offsets) == 1).all()
    for points, offset in zip(sample_points(network), offsets.T, strict=True):
        assert (points[half:, ::-1, ::-1] == points[:half] + offset[:, None, None]).all()
