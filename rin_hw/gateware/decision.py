"""Scans the score table for the class, its rival and the angle."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.angle import AngleUnit
from rin_hw.gateware.design import Design
from rin_hw.gateware.front_end import handover
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import States, lookup, register, select
from rin_hw.golden import decision
from rin_hw.golden.arithmetic import SCORE_BITS
from rin_hw.golden.description import Network

RESULT = data.StructLayout(
    {name: 8 * decision.RESULT[name].itemsize for name in decision.RESULT.names or ()}
)

SCORE_TAP = wiring.Signature({"score": Out(signed(SCORE_BITS)), "valid": Out(1), "hold": In(1)})
"""Each score, class by class, before its result. Left unconnected, it never holds the core up."""


class Decision(wiring.Component):
    """Takes four cycles a score, which is far less than the predictor needs to make them."""

    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "scores": In(handover(design.memories["scores"])),
                "tap": Out(SCORE_TAP),
                "results": Out(stream.Signature(RESULT)),
                "busy": Out(1),
            }
        )

    @staticmethod
    def scan_cycles(network: Network) -> int:
        """From the start until the scores are released."""
        return 4 * network.orientations * network.classes

    @classmethod
    def latency(cls, network: Network) -> int:
        """From the start until the result is offered."""
        return cls.scan_cycles(network) + AngleUnit.LATENCY + 2

    def elaborate(self, platform: object) -> Module:
        m = Module()
        model, folding = self._design.model, self._design.folding
        network, readout, port = model.network, model.readout, self.scores.read
        m.submodules.angle = angle = AngleUnit(model)
        state = States(m, "idle", "read", "latch", "compare", "update", "measure", "wait", "offer")
        scan = Loops(m, state["update"], [folding.passes, folding.lanes, network.classes])
        ring = Loops(m, state["update"], [network.orientations])
        start = state.move("idle", "read", self.scores.full)
        state.move("read", "latch")
        state.move("latch", "compare")
        state.move("compare", "update", ~self.tap.hold)
        state.move("update", "read", ~scan.done)
        state.move("update", "measure", scan.done)
        m.d.comb += angle.start.eq(state.move("measure", "wait"))
        state.move("wait", "offer", angle.done)
        state.move("offer", "idle", self.results.ready)

        lanes = [port.data.word_select(lane, SCORE_BITS) for lane in range(folding.lanes)]
        score = register(m, select(scan.index[1], lanes).as_signed(), "score")
        m.d.comb += [
            port.address.eq(scan.address([folding.steps[-1].target.stride, 0, 1])),
            port.wanted.eq(state["read"] | state["latch"] | state["compare"]),
            self.scores.release.eq(scan.done),
            self.tap.score.eq(score),
            self.tap.valid.eq(state["compare"]),
            self.busy.eq(~state["idle"]),
        ]

        peak, before, after, previous, ring_start = (
            Signal(signed(SCORE_BITS), name=name, reset_less=True)
            for name in ("peak", "before", "after", "previous", "ring_start")
        )
        rival = Signal(SCORE_BITS - 1, reset_less=True)
        best, winner = (Signal.like(each, reset_less=True) for each in (angle.best, angle.winner))
        empty, bad, leading, just_peaked, peaked_first, ring_opens = (
            Signal(name=name, reset_less=True)
            for name in ("empty", "bad", "leading", "just_peaked", "peaked_first", "ring_opens")
        )
        beats_peak = register(m, empty | (score > peak), "beats_peak")
        beats_rival = register(m, score > rival, "beats_rival")
        ring_closes = ring.last[0]
        with m.If(start):
            m.d.sync += [bad.eq(self.scores.bad), rival.eq(0)]
            m.d.sync += [empty.eq(1), leading.eq(1), ring_opens.eq(1)]
        with m.If(state["update"]):
            m.d.sync += [
                empty.eq(0),
                previous.eq(score),
                ring_opens.eq(ring_closes),
                leading.eq((leading | beats_peak) & ~ring_closes),
                just_peaked.eq(beats_peak & ~ring_closes),
            ]
            with m.If(ring_opens):
                m.d.sync += ring_start.eq(score)
            with m.If(beats_peak):
                m.d.sync += [peak.eq(score), best.eq(ring.index[0]), winner.eq(scan.index[2])]
                # Right for a peak in the last orientation; the next score mends any other.
                m.d.sync += [before.eq(previous), after.eq(ring_start), peaked_first.eq(ring_opens)]
                with m.If(~leading & ~peak[-1]):
                    m.d.sync += rival.eq(peak)
            with m.Else():
                with m.If(just_peaked):
                    m.d.sync += after.eq(score)
                with m.If(leading & peaked_first):
                    m.d.sync += before.eq(score)
                with m.If(~leading & beats_rival):
                    m.d.sync += rival.eq(score)

        margin = register(m, peak - rival, "margin", signed(SCORE_BITS + 1))
        confidence = register(m, Mux(margin[-1] | bad, 0, margin), "confidence", SCORE_BITS - 1)
        symmetry = lookup(m, winner, [kind.symmetry for kind in readout.classes], "symmetry")
        result = self.results.payload
        m.d.comb += [
            angle.rise.eq(register(m, peak - before, "rise", SCORE_BITS)),
            angle.fall.eq(register(m, peak - after, "fall", SCORE_BITS)),
            angle.best.eq(best),
            angle.winner.eq(winner),
            self.results.valid.eq(state["offer"]),
            result.confidence.eq(confidence),
            result.rejected.eq(register(m, bad | (confidence < readout.reject_below), "rejected")),
            result.bad_frame.eq(bad),
        ]
        with m.If(~bad):
            m.d.comb += [
                result.class_index.eq(winner),
                result.symmetry.eq(symmetry),
                result.angle.eq(angle.angle),
            ]
        return m
