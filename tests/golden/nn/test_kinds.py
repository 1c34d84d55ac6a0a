import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import Conv
from rin_hw.golden.nn import kinds


@settings(max_examples=30)
@given(st.integers(7, 11), st.integers(2, 4), st.integers(0, 1), st.integers(1, 6), st.booleans())
def test_a_small_strided_convolution_is_exactly_a_matrix(side, kernel, padding, channels, biased):
    convolution = Conv(channels=channels, kernel=kernel, stride=2, padding=padding)
    (layer,) = Network(
        size=28,
        colours=1,
        orientations=4,
        classes=2,
        gabor=Gabor(side=side),
        backbone=(convolution,),
        predictor=(2,),
    ).backbone_layers
    generator = torch.Generator().manual_seed(0)
    shapes = [(256, layer.input.channels, side, side), layer.weight_shape] + biased * [(channels,)]
    operands = [torch.randint(-2, 3, each, generator=generator).float() for each in shapes]

    def sums_and_gradients():
        sums = kinds.layer_sums(layer, *(each.requires_grad_() for each in operands))
        return sums, *torch.autograd.grad(sums.square().sum(), operands)

    as_matrix = sums_and_gradients()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kinds, "SMALL_MATRIX", 0)
        sliding = sums_and_gradients()
    assert "Convolution" in sliding[0].grad_fn.name()
    assert "Convolution" not in as_matrix[0].grad_fn.name()
    assert all(map(torch.equal, as_matrix, sliding, strict=True))
