"""The Rotation Invariant Network in floating point."""

import copy

import torch
from torch import Tensor, nn

from rin_hw.golden.description import Network
from rin_hw.golden.layers import Map
from rin_hw.golden.nn.filter_first import filter_then_turn
from rin_hw.golden.nn.filters import oriented_filter
from rin_hw.golden.nn.reorientation import ALL_PLANES, Reorientation
from rin_hw.golden.nn.shared_layers import SharedLayer, shared_stack
from rin_hw.support.errors import InputError


def _as_maps(codes: Tensor) -> Tensor:
    return codes[:, :, None, None] if codes.ndim == 2 else codes


def _code_of(backbone: nn.Module, features: Map) -> Map:
    """The shape that a user's backbone gives. A copy is tried, so its statistics stay untouched."""
    shape = (2, features.channels, features.side, features.side)
    try:
        with torch.no_grad():
            codes = _as_maps(copy.deepcopy(backbone).cpu().eval()(torch.zeros(shape)))
    except RuntimeError as error:
        raise InputError(
            f"the backbone cannot take feature maps of shape {['count', *shape[1:]]}: {error}"
        ) from error
    if codes.ndim != 4 or codes.shape[2] != codes.shape[3]:
        raise InputError(
            f"the backbone gives {['count', *codes.shape[1:]]}, but must give "
            "[count, channels] or [count, channels, side, side]"
        )
    return Map(codes.shape[2], codes.shape[1])


class RotationInvariantNetwork(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to scores [B, N, classes] in log-odds.

    Any `backbone` module replaces the network's own. It gets the feature maps of one orientation
    at a time. With `filter_first`, those come from the paper's Equation 1 as it is written.
    """

    def __init__(
        self, network: Network, backbone: nn.Module | None = None, *, filter_first: bool = False
    ) -> None:
        super().__init__()
        self.network = network
        self.filter_first = filter_first
        self.reorientation = Reorientation(network)
        self.gabor = oriented_filter(network)
        self.backbone = shared_stack(network.backbone_layers) if backbone is None else backbone
        last = network.backbone_layers[-1]
        code = last.output if backbone is None else _code_of(backbone, network.features)
        self.predictor = shared_stack(network.predictor_layers(last.name, code))

    def features(self, pictures: Tensor, planes: slice = ALL_PLANES) -> Tensor:
        """[B x planes, channels, side, side]"""
        if self.filter_first:
            return filter_then_turn(self.gabor, pictures, planes)
        return self.gabor(self.reorientation(pictures, planes))

    def codes(self, pictures: Tensor, planes: slice = ALL_PLANES) -> Tensor:
        """The backbone's output. Up to here, no orientation depends on another."""
        return _as_maps(self.backbone(self.features(pictures, planes)))

    def scores(self, codes: Tensor) -> Tensor:
        return self.predictor(codes).view(-1, self.network.orientations, self.network.classes)

    def forward(self, pictures: Tensor, planes: Tensor | None = None) -> Tensor:
        """Given `planes`, picture b is seen in plane `planes[b]` alone, at 1 / N of the cost."""
        if planes is None:
            return self.scores(self.codes(pictures))
        orientations = self.network.orientations
        features = self.gabor(self.reorientation.one_plane_each(pictures, planes))
        codes = _as_maps(self.backbone(features)).permute(0, 2, 3, 1).flatten(1)
        cyclic, *dense = self.predictor
        assert isinstance(cyclic, SharedLayer)
        by_offset = torch.einsum("bt,cot->boc", codes, cyclic.weight.flatten(2))
        offsets = (
            planes[:, None] - torch.arange(orientations, device=planes.device)
        ) % orientations
        sums = by_offset.gather(1, offsets[..., None].expand_as(by_offset))
        maps = cyclic.activate(sums.flatten(0, 1)[:, :, None, None])
        for layer in dense:
            maps = layer(maps)
        return maps.view(len(pictures), orientations, -1)
