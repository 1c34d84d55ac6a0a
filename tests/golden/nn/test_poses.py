import numpy as np
import pytest
import torch

from rin_hw.golden.model import NO_POSE
from rin_hw.golden.nn.augmentation import as_planes
from rin_hw.golden.nn.poses import Pose, find_pose


@pytest.fixture
def pose_of(draw_star):
    def find(arms, degrees, known=False, slope=0):
        rng = np.random.default_rng(0)
        pictures = np.stack([draw_star(arms, rng, 32, turn) for turn in degrees])
        pictures = pictures * np.linspace(1 - slope, 1 + slope, 32)[:, None]
        return find_pose(as_planes(torch.from_numpy(pictures)), torch.tensor(degrees) / 360 * known)

    return find


ANY_ANGLES = np.random.default_rng(1).uniform(0, 360, 40).tolist()


@pytest.mark.parametrize("count", [1, 3, 20])
@pytest.mark.parametrize("symmetry", [1, 2, 3, 4, 5, 6])
def test_the_order_of_a_symmetry_is_found(pose_of, symmetry, count):
    arms = 10 + np.arange(symmetry) * 360 / symmetry
    assert pose_of(arms, [0.0] * count) == Pose(symmetry, rigid=True)


def test_a_nearly_symmetric_shape_keeps_its_full_angle(pose_of):
    assert pose_of([0, 90, 180, 260], [0.0] * 20).symmetry == 1


@pytest.mark.parametrize(("arms", "symmetry"), [([], NO_POSE), ([0, 180], 2), ([0, 120, 240], 3)])
def test_light_from_one_side_is_no_asymmetry(pose_of, arms, symmetry):
    assert pose_of(arms, [0.0] * 20, slope=0.25).symmetry == symmetry


def test_a_disc_has_no_pose(pose_of):
    assert pose_of([], [0.0] * 20) == Pose(NO_POSE, rigid=True)


def test_pictures_at_unknown_angles_have_no_pose(pose_of):
    assert pose_of([0, 100], ANY_ANGLES) == Pose(NO_POSE, rigid=False)


@pytest.mark.parametrize(("arms", "symmetry"), [([0, 100], 1), ([0, 180], 2)])
def test_known_angles_are_undone_first(pose_of, arms, symmetry):
    assert pose_of(arms, ANY_ANGLES, known=True) == Pose(symmetry, rigid=True)


def test_blank_pictures_have_no_pose():
    assert find_pose(torch.full((4, 3, 16, 16), 90.0), torch.zeros(4)).symmetry == NO_POSE
