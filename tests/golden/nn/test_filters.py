import math

import pytest
import torch
from torch.nn import functional

from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import Conv
from rin_hw.golden.nn.augmentation import as_planes, coordinates, rotations
from rin_hw.golden.nn.filter_first import filter_bank
from rin_hw.golden.nn.layers import RotationInvariantNetwork
from rin_hw.golden.reorientation import RIM


def module_with(gabor, size=32):
    network = Network(
        size=size,
        colours=3,
        orientations=6,
        classes=2,
        gabor=gabor,
        backbone=(Conv(channels=2),),
        predictor=(2,),
    )
    return RotationInvariantNetwork(network)


def smooth_pictures(size):
    torch.manual_seed(0)
    planes = functional.interpolate(torch.rand(4, 3, 5, 5), size, mode="bicubic")
    return (255 * planes).clamp(0, 255).round().permute(0, 2, 3, 1)


@pytest.mark.parametrize("size", [31, 32])
@pytest.mark.parametrize("kind", ["gabor", "steerable"])
def test_filtering_first_and_turning_first_agree_on_smooth_pictures(kind, size):
    module = module_with(Gabor(type=kind, mothers=2, kernel=9, side=8), size)
    with torch.no_grad():
        # A narrow envelope fits the square kernel at every angle.
        for name, parameter in module.gabor.named_parameters():
            parameter += math.log(0.7 if "sigma" in name else 1)
        turn_first = module.features(smooth_pictures(size))
        module.filter_first = True
        filter_first = module.features(smooth_pictures(size))

    def error(maps):
        return (maps - turn_first).square().mean((0, 2, 3)).sqrt() / turn_first.std((0, 2, 3))

    assert error(filter_first).max() < 0.1
    assert error(filter_first.roll(1, 0)).min() > 0.5


@pytest.mark.parametrize("size", [15, 16])
def test_filtering_first_gives_the_whole_response_turned_back(size):
    module = module_with(Gabor(mothers=2), size)
    module.filter_first = True
    mother, (side, channels) = module.gabor, module.network.features
    pictures = torch.randint(256, (1, size, size, 3), generator=torch.Generator().manual_seed(0))
    inside = size * coordinates(size).norm(dim=-1) <= size - RIM
    greys = (as_planes(pictures) * inside).transpose(0, 1)
    expected = []
    for turn in ((torch.arange(6) + 0.5) / 6).split(1):
        responses = functional.conv2d(greys, filter_bank(mother, turn)[0, :, None], padding=4)
        points = coordinates(side) @ rotations(-turn) * 2 * side / (size + 4)
        maps = responses.reshape(1, channels, size + 4, size + 4)
        expected.append(functional.grid_sample(maps, points[None], align_corners=False))
    expected, found = torch.cat(expected), module.features(pictures)
    assert torch.allclose(found / found.std(), expected / expected.std(), atol=1e-4)


def test_filtering_first_keeps_its_precision_where_the_rest_is_in_bfloat16():
    module, pictures = module_with(Gabor()), smooth_pictures(32)
    module.filter_first = True
    with torch.autocast("cpu", torch.bfloat16):
        found = module.features(pictures)
    assert torch.equal(found, module.features(pictures))


def test_the_steerable_filter_at_any_angle_is_a_blend_of_two():
    mother = module_with(Gabor(type="steerable", kernel=7)).gabor
    across, down, turned = filter_bank(mother, torch.tensor([0, 0.25, 0.1]))
    blend = math.cos(0.1 * math.tau) * across + math.sin(0.1 * math.tau) * down
    assert torch.allclose(turned, blend, atol=1e-6)
    assert not torch.allclose(turned, across, atol=1e-3)


@pytest.mark.parametrize("kind", ["gabor", "steerable"])
@pytest.mark.parametrize("filter_first", [False, True])
def test_every_parameter_is_counted_and_trained(kind, filter_first):
    module = module_with(Gabor(type=kind))
    module.filter_first = filter_first
    module(smooth_pictures(32)).square().sum().backward()
    assert sum(each.numel() for each in module.parameters()) == module.network.parameters
    assert all(each.grad.any() for each in module.parameters())
