"""A board, or its emulator, as an object that answers pictures."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from os import PathLike

import numpy as np

from rin_hw.golden.data import Batch, Inputs, read_batches
from rin_hw.golden.model import Model
from rin_hw.golden.model_file import as_model
from rin_hw.golden.prediction import Prediction, predictions
from rin_hw.golden.reference import score_tables
from rin_hw.host.ports import PortHolder, connect, greeting
from rin_hw.link.protocol import Reply
from rin_hw.sim.compare import differing
from rin_hw.support.errors import JobError, Mismatch

BATCH_SIZE = 8
"""Small, so that preparing the next pictures never leaves the board's buffer empty."""


class Device(PortHolder):
    """Finds the port and baud rate unless given them, and refuses a board with another model.

    `timeout` is how many seconds of silence it bears. Use it in a `with` block, or `close` it.
    """

    def __init__(
        self,
        model: Model | str | PathLike[str] = "mnist",
        port: str | None = None,
        *,
        baud: int | None = None,
        timeout: float = 10.0,
    ) -> None:
        self.model = as_model(model)
        self._port, self._session = connect(greeting(self.model), port, baud, timeout)

    @property
    def retries(self) -> int:
        """How many requests were sent again because they or their replies were damaged."""
        return self._session.retries

    @property
    def depth(self) -> int:
        """How many pictures the board can queue."""
        return self._session.depth

    def predict(
        self, inputs: Inputs, *, scores: bool = False, check: bool = False, every: bool = False
    ) -> list[Prediction]:
        """Like `rin_hw.predict`. With `check`, an answer unlike the golden model's is an error."""
        return list(self.predict_each(inputs, scores=scores, check=check, every=every))

    def predict_each(
        self,
        inputs: Inputs,
        *,
        scores: bool = False,
        check: bool = False,
        every: bool = False,
        limit: int | None = None,
    ) -> Iterator[Prediction]:
        """Like `rin_hw.predict_each`. It reads no more frames ahead than the board has room for."""
        batches = read_batches(
            self.model, inputs, limit=limit, batch_size=BATCH_SIZE, every=every, prompt=True
        )
        return self.answer(batches, scores=scores, check=check)

    def answer(
        self, batches: Iterator[Batch], *, scores: bool = False, check: bool = False
    ) -> Iterator[Prediction]:
        for first in batches:
            yield from self._answer_run(chain([first], batches), scores, check)

    def _answer_run(
        self, batches: Iterator[Batch], scores: bool, check: bool
    ) -> Iterator[Prediction]:
        """Keeps the board busy up to the first batch whose answers must not wait for the next."""
        sent: deque[tuple[Batch, Batch]] = deque()

        def pictures() -> Iterator[bytes]:
            for batch in batches:
                asked = batch.for_network()
                sent.append((batch, asked))
                yield from (picture.tobytes() for picture in asked.pixels)
                # Pictures that the host rejects bring no reply, so they must not pile up here.
                if batch.urgent or not asked.sources:
                    return

        replies = self._session.exchange(pictures(), scores=scores)
        for first in replies:
            batch, asked = sent.popleft()
            answers = [first, *islice(replies, len(asked.sources) - 1)]
            results, tables = self._outputs(asked, answers, scores, check)
            yield from predictions(self.model, batch, results, tables)
        for batch, _ in sent:
            yield from predictions(self.model, batch)

    def _outputs(
        self, asked: Batch, replies: list[Reply], scores: bool, check: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        network = self.model.network
        results = np.array([reply.result() for reply in replies])
        tables = np.array([reply.scores(network) for reply in replies]) if scores else None
        if check:
            self._check(asked, results, tables)
        if results["class_index"].max() >= network.classes or results["bad_frame"].any():
            raise JobError(
                "the board gave an answer that its model cannot; check its power, and load it "
                "again with `rin-hw build --program`"
            )
        return results, tables

    def _check(self, batch: Batch, results: np.ndarray, tables: np.ndarray | None) -> None:
        golden = score_tables(self.model, batch.pixels)
        wrong = differing(self.model, golden, tables, results)
        if len(wrong):
            raise Mismatch(
                f"the board and the golden model disagree on {batch.sources[wrong[0]]}; "
                "`rin-hw sim` on that picture shows whether the design is at fault"
            )
