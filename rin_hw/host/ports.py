"""Finding the board's serial port and baud rate."""

import errno
import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Self

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from rin_hw.boards import BOARDS, Board
from rin_hw.golden.model import Model
from rin_hw.host.session import NoAnswer, Session, WrongModel
from rin_hw.link.protocol import BAUDS
from rin_hw.support.errors import InputError, JobError

PERMISSION_ADVICE = "on Linux, add yourself to the group dialout and log in again"
_PROBE_SECONDS = 0.15
_READ_SECONDS = 0.01


def _label(port: ListPortInfo) -> str:
    return " ".join(dict.fromkeys(filter(None, (port.product, port.description))))


def usb_ports() -> list[ListPortInfo]:
    """A bridge's later channels first, since its first is usually for programming."""
    return sorted(
        (port for port in list_ports.comports() if port.vid),
        key=lambda port: port.device,
        reverse=True,
    )


def board_ports(boards: Iterable[Board] = BOARDS.values()) -> list[str]:
    """The ports whose USB description names one of these boards.

    No other is written to unasked. The same bridge chip may well lead to a motion controller.
    """
    names = {board.usb_name.casefold() for board in boards if board.usb_name}
    ports = usb_ports()
    found = [
        port.device for port in ports if any(name in _label(port).casefold() for name in names)
    ]
    if found:
        return found
    if not ports:
        raise JobError(
            "no board was found; plug one in, or give --port (`rin-hw emulate` prints one)"
        )
    listed = ", ".join(f"{port.device} ({_label(port)})" for port in ports)
    raise JobError(
        f"no serial port is named after a supported board, so none was tried: {listed}\n"
        "if one of them is your board, give it as --port"
    )


def _open(name: str, timeout: float) -> serial.Serial:
    # pyserial's RFC 2217 client refuses a write timeout, and has one of its own.
    write_timeout = None if name.startswith("rfc2217://") else timeout
    try:
        port = serial.serial_for_url(
            name, timeout=_READ_SECONDS, write_timeout=write_timeout, exclusive=True
        )
    except ValueError as error:
        raise InputError(f"{name} is not a serial port or a pyserial URL: {error}") from error
    except serial.SerialException as error:
        advice = (
            PERMISSION_ADVICE if error.errno == errno.EACCES else "`rin-hw doctor` lists the ports"
        )
        raise JobError(f"{error.strerror or error}; {advice}") from error
    # On Linux this cuts an FTDI bridge's hold on short replies from 16 ms to 1 ms.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


type Greeting[Found] = Callable[[serial.Serial, float], Found]
"""Speaks to whatever is on a port, bearing so many seconds of silence, or raises NoAnswer."""


def _find_baud(port: serial.Serial, greet: Greeting[object], bauds: tuple[int, ...]) -> None:
    for baud in bauds:
        # A driver refuses a rate that its bridge lacks, or else quietly sets another.
        with suppress(ValueError, OverflowError, OSError, NoAnswer):
            port.baudrate = baud
            greet(port, _PROBE_SECONDS)
            return
    rates = "any baud rate" if len(bauds) > 1 else f"{bauds[0]} baud"
    raise NoAnswer(
        f"nothing answers on {port.port} at {rates}; load the board with `rin-hw build --program`"
    )


def greeting(model: Model) -> Greeting[Session]:
    """For a board that holds this model, and takes its pictures from a computer."""

    def greet(port: serial.Serial, timeout: float) -> Session:
        session = Session(port, model, timeout)
        session.identify()
        return session

    return greet


class PortHolder:
    """Closes its port at the end of a `with` block."""

    _port: serial.Serial

    def close(self) -> None:
        self._port.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect[Found](
    greet: Greeting[Found], name: str | None, baud: int | None, timeout: float
) -> tuple[serial.Serial, Found]:
    """Open the named port, or else the first on which a board answers the greeting."""
    if not 0 < timeout < math.inf:
        raise InputError(f"timeout is {timeout}, but must be a number of seconds above zero")
    return connect_to_any(greet, [name] if name else board_ports(), baud, timeout)


def connect_to_any[Found](
    greet: Greeting[Found], names: list[str], baud: int | None, timeout: float
) -> tuple[serial.Serial, Found]:
    failures: list[JobError] = []
    for candidate in names:
        try:
            with ExitStack() as on_failure:
                port = on_failure.enter_context(_open(candidate, timeout))
                if candidate.startswith("socket://"):
                    port.baudrate = BAUDS[0]
                else:
                    _find_baud(port, greet, (baud,) if baud else BAUDS)
                found = greet(port, timeout)
                on_failure.pop_all()
                return port, found
        except JobError as error:
            failures.append(error)
    raise max(failures, key=lambda error: isinstance(error, WrongModel))
