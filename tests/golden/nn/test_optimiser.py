import torch

from rin_hw.golden.nn.optimiser import _orthogonalised


def test_each_matrix_gets_singular_values_near_one_whatever_its_scale():
    torch.manual_seed(0)
    matrices = torch.randn(3, 40, 8) * torch.tensor([1e-4, 1, 1e4])[:, None, None]
    values = torch.linalg.svdvals(_orthogonalised(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_a_dead_channel_leaves_no_subnormal_numbers_to_multiply():
    torch.manual_seed(0)
    matrices = torch.randn(1, 8, 40)
    matrices[0, 3] *= 1e-39
    assert not _orthogonalised(matrices)[0, 3].any()
