"""How a picture from a file becomes the pixels that the network takes."""

from rin_hw.golden.description import Record


class Preprocessing(Record, frozen=True, kw_only=True):
    """Stored in the model, so that training and every later use prepare pictures alike."""
