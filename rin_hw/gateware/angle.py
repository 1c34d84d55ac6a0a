"""Reads the angle between orientations from the peak score and its two neighbours."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import States, lookup, register
from rin_hw.golden.arithmetic import SCORE_BITS
from rin_hw.golden.model import FULL_TURN, MAX_SYMMETRY, NO_POSE, Model

ANGLE_BITS = 16


class AngleUnit(wiring.Component):
    """`done` comes LATENCY cycles after `start`, and the inputs must hold until then.

    Two long divisions run in step, a bit at a time: rise / (rise + fall) gives the fraction of a
    step, and its bits feed the division of best + fraction by N.
    """

    LATENCY = 3 + 2 * ANGLE_BITS + 2 * (MAX_SYMMETRY - 1)

    def __init__(self, model: Model) -> None:
        self._model = model
        super().__init__(
            {
                "start": In(1),
                "rise": In(SCORE_BITS),
                "fall": In(SCORE_BITS),
                "best": In(range(model.network.orientations)),
                "winner": In(range(model.network.classes)),
                "angle": Out(ANGLE_BITS),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        readout, orientations = self._model.readout, self._model.network.orientations
        state = States(m, "idle", "load", "divide", "offset", "fold", "done")
        division = Loops(m, state["divide"], [2, ANGLE_BITS])
        folding = Loops(m, state["fold"], [2, MAX_SYMMETRY - 1])
        state.move("idle", "load", self.start)
        state.move("load", "divide")
        state.move("divide", "offset", division.done)
        state.move("offset", "fold")
        state.move("fold", "done", folding.done)
        m.d.comb += self.done.eq(state.move("done", "idle"))

        # Each step takes two cycles: one to subtract, and one to keep the result or not.
        divisor = register(m, self.rise + self.fall, "divisor")
        remainder = Signal(len(divisor), reset_less=True)
        trial = register(m, (remainder << 1) - divisor, "trial", signed(len(divisor) + 2))
        steps = Signal(range(orientations), reset_less=True)
        doubled = Cat(~trial[-1], steps)
        whole_turn = doubled >= orientations
        angle = Signal(ANGLE_BITS, reset_less=True)
        with m.If(state["load"]):
            m.d.sync += [remainder.eq(self.rise), steps.eq(self.best)]
        with m.Elif(division.wraps[0]):
            m.d.sync += [
                remainder.eq(Mux(trial[-1], remainder << 1, trial)),
                steps.eq(Mux(whole_turn, doubled - orientations, doubled)),
                angle.eq(Cat(whole_turn, angle)),
            ]
        if readout.zero or readout.clockwise:
            with m.If(state["offset"]):
                m.d.sync += angle.eq(
                    readout.zero - angle if readout.clockwise else angle - readout.zero
                )

        if any(kind.symmetry > 1 for kind in readout.classes):
            periods = [kind.period if kind.symmetry > 1 else FULL_TURN for kind in readout.classes]
            back = lookup(m, self.winner, [-period for period in periods], "back")
            folded = register(m, angle + back, "folded", signed(ANGLE_BITS + 1))
            with m.If(folding.wraps[0] & ~folded[-1]):
                m.d.sync += angle.eq(folded)
        no_pose = [kind.symmetry == NO_POSE for kind in readout.classes]
        with m.If(state["fold"] & lookup(m, self.winner, no_pose, "no_pose")):
            m.d.sync += angle.eq(0)
        m.d.comb += self.angle.eq(angle)
        return m
