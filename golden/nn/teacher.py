"""A wide, plain network that learns the same pictures first, and then passes on its doubts.

A label says only "cat". A teacher also says how much like a dog this cat is, in every changed copy
of the picture, and a small network learns more from that (Hinton, Vinyals and Dean, 2015).
"""

from itertools import pairwise

from torch import Tensor, nn

from rin_hw.golden.description import Network
from rin_hw.golden.nn.augmentation import as_planes
from rin_hw.golden.nn.reorientation import SAMPLE_UNIT

WIDTHS = 64, 128, 256


def _convolution(inputs: int, outputs: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Teacher(nn.Module):
    """Pictures [B, size, size, colours] of 0 to 255, to scores [B, 1, classes]."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for inputs, outputs in pairwise((network.colours, *WIDTHS)):
            stage = *_convolution(inputs, outputs), nn.MaxPool2d(2), *_convolution(outputs, outputs)
            self.body.extend(nn.Sequential(*stage))
        self.body.extend(nn.Sequential(*_convolution(WIDTHS[-1], WIDTHS[-1])))
        self.head = nn.Linear(WIDTHS[-1], network.classes)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.body(as_planes(pictures) / SAMPLE_UNIT - 1).mean((2, 3)))[:, None]
