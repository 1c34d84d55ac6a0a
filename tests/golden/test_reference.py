from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace as changed
from PIL import Image

from rin_hw.golden import reference
from rin_hw.golden.backbone import Conv
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.errors import InputError
from rin_hw.golden.model import LayerWeights, sum_bounds
from rin_hw.golden.random_model import random_model, random_network, random_pictures
from rin_hw.golden.reorientation import address_map, disc, reorient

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


@given(seeds)
@settings(max_examples=15)
def test_layers_equal_their_definition_in_plain_integers(seed):
    model = random_model(random_network(seed), seed)
    outputs = reference.stages(model, random_pictures(model.network, 1))
    stages = [values[0] for values in outputs.values()]
    for layer, stored, inputs, got in zip(
        model.network.layers, model.weights, stages[1:], stages[2:], strict=False
    ):
        border = (layer.padding, layer.padding)
        padded = np.pad(inputs.astype(np.int64), [(0, 0), border, border, (0, 0)])
        for orientation, row, column in np.ndindex(got.shape[:3]):
            around = np.roll(padded, -orientation, 0)[: layer.span]
            window = around[:, row * layer.stride :, column * layer.stride :]
            total = (stored.weight * window[:, : layer.kernel, : layer.kernel]).sum((1, 2, 3, 4))
            rounded = (2 * (total + stored.bias) + 2**stored.shift) // 2 ** (stored.shift + 1)
            assert (
                got[orientation, row, column].tolist() == rounded.clip(*layer.output_range).tolist()
            )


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
