"""The whole network: pixels in, results out."""

from amaranth import Cat, Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.decision import RESULT, SCORE_TAP, Decision
from rin_hw.gateware.design import Design
from rin_hw.gateware.front_end import FrontEnd
from rin_hw.gateware.loader import PIXEL
from rin_hw.gateware.pipeline import flow
from rin_hw.gateware.predictor import Predictor

_PROBE_CHANNEL = data.StructLayout({"value": 15, "valid": 1})


def core_signature(design: Design) -> wiring.Signature:
    channels = 2 * design.folding.samplers + design.folding.requantisers
    return wiring.Signature(
        {
            "pixels": In(stream.Signature(PIXEL)),
            "results": Out(stream.Signature(RESULT)),
            "tap": Out(SCORE_TAP),
            "boot": In(flow(8)),
            "probe": Out(data.ArrayLayout(_PROBE_CHANNEL, channels)),
            "busy": Out(4),
            "collision": Out(1),
        }
    )


class Core(wiring.Component):
    """Each frame on `pixels`, ended by `last`, gives one record on `results`. Both may stall.

    A design with its weights in flash must first get its `boot_image` on `boot`.

    The other ports are for simulation and cost nothing when left open. `probe` shows what each
    sampler, Gabor unit and requantiser puts out. `busy` has a bit each for the input, the front
    end, the multipliers and the decision. `collision` must never rise.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__(core_signature(design))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.front_end = front_end = FrontEnd(self.design)
        m.submodules.predictor = predictor = Predictor(self.design)
        m.submodules.decision = decision = Decision(self.design)
        wiring.connect(m, wiring.flipped(self.pixels), front_end.pixels)
        wiring.connect(m, front_end.features, predictor.features)
        wiring.connect(m, wiring.flipped(self.boot), predictor.boot)
        wiring.connect(m, predictor.scores, decision.scores)
        wiring.connect(m, decision.results, wiring.flipped(self.results))
        wiring.connect(m, decision.tap, wiring.flipped(self.tap))

        probed = [
            (value, source.valid)
            for source in (front_end.sampled, front_end.filtered, predictor.outputs)
            for value in source.payload
        ]
        for channel, (value, valid) in zip(self.probe, probed, strict=True):
            m.d.comb += [channel.value.eq(value), channel.valid.eq(valid)]
        loading = self.pixels.valid & self.pixels.ready
        m.d.comb += self.busy.eq(Cat(loading, front_end.busy, predictor.busy, decision.busy))
        m.d.comb += self.collision.eq(front_end.collision | predictor.collision)
        return m
