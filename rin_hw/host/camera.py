"""A board with a camera of its own, or its emulator."""

from collections.abc import Iterator

import numpy as np
import serial

from rin_hw.golden.camera.answers import follow
from rin_hw.golden.prediction import Prediction
from rin_hw.host.camera_session import CameraSession
from rin_hw.host.ports import Greeting, PortHolder, connect
from rin_hw.host.session import WrongModel
from rin_hw.host.wiring_check import Finding, check_wiring
from rin_hw.link.camera import Card


def camera_greeting(wanted: Card | None = None) -> Greeting[tuple[CameraSession, Card]]:
    """For any camera board, or for one that has the `wanted` card."""

    def greet(port: serial.Serial, timeout: float) -> tuple[CameraSession, Card]:
        session = CameraSession(port, timeout)
        card = session.identify()
        if wanted not in (None, card):
            raise WrongModel(f"the board holds another design, with the hash {card.hash}")
        return session, card

    return greet


class Camera(PortHolder):
    """Finds the port and baud rate unless given them. The board itself names its classes.

    `timeout` is how many seconds of silence it bears. Use it in a `with` block, or `close` it.
    """

    def __init__(
        self, port: str | None = None, *, baud: int | None = None, timeout: float = 10.0
    ) -> None:
        self._port, (self._session, self.card) = connect(camera_greeting(), port, baud, timeout)

    def watch(self, frames: int | None = None) -> Iterator[Prediction]:
        """The answers from now on, for so many frames or for ever."""
        self._session.identify()
        return follow(self.card.readout, self._session.records(), frames)

    def capture(self) -> np.ndarray:
        """The next frame, as uint8 [height, width, colours]. The board drops frames meanwhile."""
        self._session.identify()
        return self._session.capture()

    def check(self) -> list[Finding]:
        """Tries each wire to the sensor, as far as the first step that fails."""
        return check_wiring(self._session, self.card)
