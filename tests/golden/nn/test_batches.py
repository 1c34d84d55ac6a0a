from dataclasses import replace

import torch

from rin_hw.golden.defaults import default_network
from rin_hw.golden.nn.augmentation import as_planes, move, ripples, strains
from rin_hw.golden.nn.batches import Batches
from rin_hw.golden.nn.negatives import even_colours
from rin_hw.golden.presets import PRESETS
from rin_hw.golden.recipe import Augmentation, OnePlane, Recipe


def batches(recipe, labels):
    network = default_network(16, 1, 2)
    return Batches(
        network=network,
        recipe=recipe,
        pictures=torch.randint(256, (len(labels), *network.picture_shape), dtype=torch.uint8),
        labels=torch.tensor(labels),
        turns=torch.zeros(len(labels)),
        symmetries=torch.tensor([1, 1]),
        rigid=torch.tensor([True, False]),
    )


def test_a_rare_class_is_drawn_as_often_as_a_common_one():
    drawn = torch.cat([batch.labels for batch in batches(Recipe(), [0] + [1] * 99).draw(4)])
    assert drawn.bincount().tolist() == [64, 64]


def test_negatives_follow_the_real_pictures():
    (batch,) = batches(Recipe(batch=8, strangers=2, blanks=0.5), [0, 1]).draw(1)
    assert (len(batch.labels), len(batch.pictures)) == (8, 8 + 16 + 4)
    assert torch.equal(batch.pictures, batch.pictures.round().clamp(0, 255))


def test_a_stubborn_blank_joins_every_batch_as_a_negative():
    still = Augmentation(light=0, dapple=0, blur=0, noise=0)
    source = batches(Recipe(batch=4, strangers=0, blanks=0, augmentation=still), [0, 1])
    for batch in replace(source, stubborn=(even_colours(1, 16)[77:78],)).draw(3):
        assert (len(batch.labels), batch.pictures[4:].unique().tolist()) == (4, [77])


def test_by_default_every_plane_is_sometimes_the_upright_one():
    torch.manual_seed(0)
    turns = torch.cat([batch.turns for batch in batches(Recipe(), [0, 1]).draw(10)])
    assert set((turns * 16).long().tolist()) == set(range(16))


def test_no_preset_rotates_a_training_picture():
    for recipe in PRESETS.values():
        (batch,) = batches(recipe, [0, 1]).draw(1)
        assert not batch.turns.any()
    # A symmetric, positive matrix has no rotation in its polar decomposition.
    matrices = strains(1000, 0.3)
    assert torch.equal(matrices, matrices.mT)
    assert (torch.linalg.eigvalsh(matrices) > 0).all()


def test_a_mirrored_picture_has_the_opposite_angle():
    torch.manual_seed(0)
    mirror = Augmentation(
        turn=False, mirror=True, shift=0, strain=0, light=0, dapple=0, blur=0, noise=0
    )
    source = batches(Recipe(augmentation=mirror, blanks=0, strangers=0), [0, 1])
    source.turns.fill_(0.1)
    (batch,) = source.draw(1)
    originals, mirrored = source.pictures[batch.labels], batch.turns < 0
    assert 0 < mirrored.sum() < 32
    assert torch.equal(batch.pictures[mirrored], originals[mirrored].flip(2))
    assert torch.equal(batch.pictures[~mirrored], originals[~mirrored])


def test_the_favoured_planes_are_the_two_nearest_to_upright():
    torch.manual_seed(0)
    (batch,) = batches(Recipe(one_plane=OnePlane(upright=1)), [0, 1]).draw(1)
    offsets = batch.planes[:32] + 0.5 - 16 * batch.turns
    assert ((offsets + 8) % 16 - 8).abs().max() <= 1
    assert len(batch.planes) == len(batch.pictures)


def test_ripples_have_no_curl():
    torch.manual_seed(0)
    field = ripples(200, 64, 0.05).view(200, 64, 64, 2)
    down, across = (slope[:, 1:-1, 1:-1] for slope in torch.gradient(field, dim=(1, 2)))
    assert (down[..., 0] - across[..., 1]).std() < 0.01 * down[..., 0].std()
    assert 0.045 < field.square().sum(-1).mean().sqrt() < 0.055


def test_turns_are_counter_clockwise():
    planes = as_planes(torch.randint(256, (1, 9, 9, 3)))
    turned = move(planes, torch.tensor([0.25]), Augmentation(shift=0, strain=0))
    assert torch.allclose(turned, planes.rot90(1, (2, 3)), atol=0.01)
