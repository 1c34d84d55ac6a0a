"""Requests and replies over an open serial port, with retries and without overrunning the board."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from rin_hw.golden import protocol
from rin_hw.golden.errors import JobError
from rin_hw.golden.model import Model
from rin_hw.golden.protocol import Identity, Kind, Reply

MAX_ATTEMPTS = 20
_FIRST_PROBE_SECONDS = 0.05


class Port(Protocol):
    """`read` must return within a moment, with nothing if need be."""

    @property
    def baudrate(self) -> float: ...
    @property
    def in_waiting(self) -> int: ...
    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> Any: ...
    def close(self) -> None: ...


class NoAnswer(JobError):
    pass


class WrongModel(JobError):
    pass


@dataclass(eq=False)
class _Request:
    kind: Kind
    pixels: bytes = b""
    attempts: int = 0
    reply: Reply | None = None


class Session:
    """The board answers in order, so a reply shows that all unanswered requests before it are lost.

    Silence is met with an identify request, whose reply does the same for the last of them.
    """

    def __init__(
        self, port: Port, model: Model, timeout: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._port, self._model, self._timeout, self._clock = port, model, timeout, clock
        self._reader = protocol.ReplyReader(model.network)
        # Replies still on their way to an earlier program must not be taken for ours.
        self._sequence = secrets.randbelow(256)
        self._in_flight: dict[int, _Request] = {}
        self._depth = 0
        self.retries = 0

    def identify(self) -> None:
        """Check that the board holds this model, and learn how many requests it can take."""
        self._depth = 0
        self._send(_Request(Kind.IDENTIFY))
        while not self._depth:
            self._await_replies()

    def exchange(self, pictures: Iterable[bytes], *, scores: bool = False) -> Iterator[Reply]:
        """The reply to each picture, in order."""
        kind = Kind.CLASSIFY_WITH_SCORES if scores else Kind.CLASSIFY
        fresh = (_Request(kind, pixels) for pixels in pictures)
        unanswered: deque[_Request] = deque()
        lost: deque[_Request] = deque()
        more = True
        while True:
            while len(self._in_flight) < self._depth and (lost or more):
                if lost:
                    self.retries += 1
                    self._send(lost.popleft())
                elif request := next(fresh, None):
                    unanswered.append(request)
                    self._send(request)
                else:
                    more = False
            if not (unanswered or more):
                return
            lost.extend(request for request in self._await_replies() if request in unanswered)
            while unanswered and (reply := unanswered[0].reply):
                unanswered.popleft()
                yield reply

    def _send(self, request: _Request) -> None:
        if request.attempts == MAX_ATTEMPTS:
            raise JobError(
                f"a picture was damaged {MAX_ATTEMPTS} times on the serial line; check the cable, "
                "or build with a lower --baud"
            )
        request.attempts += 1
        self._sequence = (self._sequence + 1) % 256
        self._in_flight[self._sequence] = request
        self._port.write(protocol.encode_request(request.kind, self._sequence, request.pixels))

    def _await_replies(self) -> list[_Request]:
        """Wait for at least one reply, and return the requests that turn out to be lost."""
        network, port = self._model.network, self._port
        oldest = next(iter(self._in_flight.values()))
        line_bytes = len(oldest.pixels) + protocol.reply_bytes(network, oldest.kind)
        line_seconds = 2 * line_bytes * protocol.BITS_PER_BYTE / port.baudrate
        started, probe_after = self._clock(), _FIRST_PROBE_SECONDS
        while True:
            received = port.read(max(port.in_waiting, protocol.reply_bytes(network, Kind.CLASSIFY)))
            replies = [reply for reply in self._reader.feed(received) if self._is_awaited(reply)]
            if replies:
                return [request for reply in replies for request in self._settle(reply)]
            silence = self._clock() - started - line_seconds
            if silence > self._timeout:
                raise NoAnswer(
                    f"the board gave no answer for {self._timeout:g} s; check its cable and power"
                )
            # A full buffer is probed only once a working board would surely have made room.
            full = 0 < self._depth <= len(self._in_flight)
            if silence > max(probe_after, full * self._timeout / 4):
                self._send(_Request(Kind.IDENTIFY))
                probe_after = silence + max(_FIRST_PROBE_SECONDS, silence / 4)

    def _is_awaited(self, reply: Reply) -> bool:
        request = self._in_flight.get(reply.sequence)
        return request is not None and request.kind == reply.kind

    def _settle(self, reply: Reply) -> list[_Request]:
        if not self._is_awaited(reply):
            return []
        sequences = list(self._in_flight)
        lost = [self._in_flight.pop(each) for each in sequences[: sequences.index(reply.sequence)]]
        self._in_flight.pop(reply.sequence).reply = reply
        if reply.kind == Kind.IDENTIFY:
            self._accept(reply.identity())
        return lost

    def _accept(self, identity: Identity) -> None:
        if identity.version != protocol.VERSION:
            raise JobError(
                f"the board speaks protocol version {identity.version} and this rin-hw version "
                f"{protocol.VERSION}; run `rin-hw build --program` again"
            )
        if identity.model_hash != self._model.hash:
            raise WrongModel(
                f"the board holds model {identity.model_hash.hex()}, not {self._model.hash.hex()}; "
                "give its --model, or load this one with `rin-hw build --program`"
            )
        self._depth = identity.depth
