"""Scans the score table, and puts together the result."""

from itertools import batched, pairwise

from amaranth import Module, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from rin_hw.gateware.common.loops import Loops
from rin_hw.gateware.common.pipeline import (
    REGISTER,
    delay_strobe,
    layout_of,
    lookup,
    register,
    select,
    split,
    storage,
)
from rin_hw.gateware.decision.angle import AngleUnit
from rin_hw.gateware.decision.peak import PeakFinder
from rin_hw.gateware.memory.layout import RamShape
from rin_hw.gateware.memory.loan import loan
from rin_hw.golden import decision
from rin_hw.golden.arithmetic import SCORE_BITS
from rin_hw.golden.model import Readout

RESULT = layout_of(decision.RESULT)
SCORE_MONITOR = wiring.Signature({"score": Out(signed(SCORE_BITS)), "valid": Out(1), "hold": In(1)})
"""Each score, class by class, before its result. Left unconnected, it never holds the core up."""
_NEAR_BITS = 2
"""Of a field's number: those that choose among neighbours."""


def _reading_states(*, pipelined: bool) -> list[str]:
    """These come before each score's "compare" and "take"."""
    return ["read", "fetch", "gather", "latch"] if pipelined else ["read", "latch"]


class Decision(wiring.Component):
    """Four cycles a score is far less than the predictor needs to make them.

    It takes six if the memory of scores is `pipelined`.

    Ports:
        scores: the predictor's loan, with an equal part for each pass. Each field serves a share of
            the lanes, which lie side by side in a power of two of words for each class.
        monitor: shows each score, and may hold the scan up.
        results: one for each table.
        busy: from the start of a scan until its result is taken.

    Latency: from `scores.full`, `scan_cycles` to their release and `latency` to the result.
    Throughput: the next scan may start HANDOVER_CYCLES after the result is taken.
    """

    def __init__(
        self,
        readout: Readout,
        *,
        orientations: int,
        lanes: int,
        scores: RamShape,
        pipelined: bool = False,
    ) -> None:
        self._lanes, self._pipelined = lanes, pipelined
        self._readout, self._orientations, self._scores = readout, orientations, scores
        super().__init__(
            {
                "scores": In(loan(scores)),
                "monitor": Out(SCORE_MONITOR),
                "results": Out(stream.Signature(RESULT)),
                "busy": Out(1),
            }
        )

    @staticmethod
    def scan_cycles(*, orientations: int, classes: int, pipelined: bool) -> int:
        each = len([*_reading_states(pipelined=pipelined), "compare", "take"])
        return REGISTER * pipelined + each * orientations * classes

    @classmethod
    def latency(cls, *, orientations: int, classes: int, pipelined: bool) -> int:
        start_angle = offer = REGISTER
        scan = cls.scan_cycles(orientations=orientations, classes=classes, pipelined=pipelined)
        return scan + start_angle + AngleUnit.LATENCY + offer

    def elaborate(self, platform: object) -> Module:
        m = Module()
        readout, orientations, port = self._readout, self._orientations, self.scores.read
        classes, passes = len(readout.classes), orientations // self._lanes
        share = self._lanes // self._scores.fields
        m.submodules.finder = finder = PeakFinder(orientations=orientations, classes=classes)
        m.submodules.angle = angle = AngleUnit(readout, orientations=orientations)
        wiring.connect(m, finder.peak, angle.peak)

        # The address moves on a cycle before the score is taken, which leaves time for a register.
        advance = self.monitor.valid & ~self.monitor.hold
        counts = {"pass": passes, "lane": share, "field": self._scores.fields, "class": classes}
        scan = Loops(m, advance, counts)
        scanned = delay_strobe(m, scan.done, REGISTER, "scanned")
        fields = split(port.data, SCORE_BITS)
        field = scan["field"].index
        if self._pipelined:
            # The fields may lie across the chip, so the choice among them takes two cycles.
            groups = batched(fields, 1 << _NEAR_BITS, strict=False)
            fields = [register(m, select(field, group), "gathered") for group in groups]
            field = field[_NEAR_BITS:]
        score = register(m, select(field, fields).as_signed(), "score")
        strides = {"pass": self._scores.depth // passes, "lane": 1, "class": 1 << ceil_log2(share)}
        m.d.comb += [
            port.address.eq(scan.address(**strides)),
            self.scores.release.eq(scanned),
            finder.score.eq(score),
            self.monitor.score.eq(score),
        ]

        bad = storage("bad")
        # A pipelined memory's last write lands a cycle late.
        states = ["settle"] * self._pipelined + _reading_states(pipelined=self._pipelined)
        with m.FSM() as machine:
            with m.State("idle"):
                m.d.comb += finder.clear.eq(1)
                m.d.sync += bad.eq(self.scores.bad)
                with m.If(self.scores.full):
                    m.next = states[0]
            for state, following in pairwise([*states, "compare"]):
                with m.State(state):
                    m.d.comb += port.wanted.eq(1)
                    m.next = following
            with m.State("compare"):
                m.d.comb += [port.wanted.eq(1), self.monitor.valid.eq(1)]
                with m.If(~self.monitor.hold):
                    m.next = "take"
            with m.State("take"):
                m.d.comb += finder.take.eq(1)
                m.next = "read"
                with m.If(scanned):
                    m.next = "start_angle"
            with m.State("start_angle"):
                m.d.comb += angle.start.eq(1)
                m.next = "await_angle"
            with m.State("await_angle"), m.If(angle.done):
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.results.valid.eq(1)
                with m.If(self.results.ready):
                    m.next = "idle"
        m.d.comb += self.busy.eq(~machine.ongoing("idle"))

        result, winner = self.results.payload, finder.peak.class_index
        symmetry = lookup(m, winner, [kind.symmetry for kind in readout.classes], "symmetry")
        rejected = register(m, bad | (finder.lead < readout.reject_below), "rejected")
        m.d.comb += [result.rejected.eq(rejected), result.bad_frame.eq(bad)]
        with m.If(~bad):
            m.d.comb += [
                result.class_index.eq(winner),
                result.symmetry.eq(symmetry),
                result.angle.eq(angle.angle),
                result.confidence.eq(finder.lead),
            ]
        return m
