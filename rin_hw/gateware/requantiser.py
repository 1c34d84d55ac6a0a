"""From finished sums to stored activations: add the bias, shift, add any shortcut, saturate."""

from itertools import accumulate, pairwise

import numpy as np
from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.design import Design
from rin_hw.gateware.folding import Folding
from rin_hw.gateware.loops import Loops
from rin_hw.gateware.pipeline import delay_strobe, flow, lookup, register, saturate, select
from rin_hw.golden.arithmetic import (
    ACTIVATION_BITS,
    FEATURE_RANGE,
    RELU_RANGE,
    SCORE_BITS,
    SCORE_RANGE,
)


class Requantiser(wiring.Component):
    """Takes `drain_cycles` of sums, starting LEAD cycles after `coming`.

    `shortcuts` come JOIN cycles after the sums that they join.

    `address` and `lanes` say where each output belongs. Both restart while `preparing`.
    """

    LEAD = 3
    JOIN = 2

    def __init__(self, design: Design) -> None:
        self._design = design
        folding = design.folding
        sums = data.ArrayLayout(signed(design.accumulator_bits), folding.requantisers)
        super().__init__(
            {
                "layer": In(range(len(folding.steps))),
                "turn": In(range(folding.passes)),
                "preparing": In(1),
                "coming": In(1),
                "sums": In(sums),
                "shortcuts": In(data.ArrayLayout(signed(ACTIVATION_BITS), folding.requantisers)),
                "outputs": Out(flow(data.ArrayLayout(signed(SCORE_BITS), folding.requantisers))),
                "address": Out(range(max(folding.bank_depths.values()))),
                "lanes": Out(folding.lanes),
            }
        )

    @staticmethod
    def latency(folding: Folding) -> int:
        return 3 + folding.has_shortcuts

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design, folding = self._design, self._design.folding
        share = folding.lanes_per_requantiser
        draining = Signal()
        place = Loops(m, draining, [share, folding.multipliers_per_lane])
        m.d.sync += draining.eq(self.coming | draining & ~place.done)
        channel_end = place.wraps[0]

        mask = (1 << design.memories["biases"].bits) - 1
        contents = [bias & mask for bias in np.concatenate(design.biases).tolist()]
        m.submodules.biases = biases = design.ram("biases", contents)
        spans = list(pairwise(accumulate(map(len, design.biases), initial=0)))
        start = lookup(m, self.layer, [start for start, _ in spans], "first_bias")
        end = lookup(m, self.layer, [stop - 1 for _, stop in spans], "last_bias")
        channel = Signal.like(biases.read.address, reset_less=True)
        with m.If(self.preparing | channel_end):
            m.d.sync += channel.eq(Mux(self.preparing | (channel == end), start, channel + 1))
        m.d.comb += biases.read.address.eq(channel)
        bias = register(m, biases.read.data.as_signed(), "bias")

        layer_shifts = [stored.shift for stored in design.model.weights]
        shifts = sorted(set(layer_shifts))
        which_shift = lookup(m, self.layer, list(map(shifts.index, layer_shifts)), "which_shift")
        is_final = lookup(m, self.layer, [step.layer.final for step in folding.steps], "is_final")
        projections = [step.layer.kind == "projection" for step in folding.steps]
        is_projection = lookup(m, self.layer, projections, "is_projection")
        total = signed(design.accumulator_bits)
        for drain in range(folding.requantisers):
            biased = register(m, self.sums[drain] + bias, "biased", total)
            shifted = register(
                m, select(which_shift, [biased.shift_right(shift) for shift in shifts]), "shifted"
            )
            if folding.has_shortcuts:
                shifted = register(m, shifted + self.shortcuts[drain], "joined")
            activation = saturate(shifted, RELU_RANGE)
            if any(projections):
                activation = Mux(is_projection, saturate(shifted, FEATURE_RANGE), activation)
            clipped = Mux(is_final, saturate(shifted, SCORE_RANGE), activation)
            m.d.comb += self.outputs.payload[drain].eq(
                register(m, clipped, "output", signed(SCORE_BITS))
            )

        valid = delay_strobe(m, draining, self.LEAD - 1 + self.latency(folding), "valid")
        stored = Loops(m, valid, [share])
        m.d.comb += self.outputs.valid.eq(valid)
        m.d.comb += self.lanes.eq(
            Cat(valid & (stored.index[0] == lane % share) for lane in range(folding.lanes))
        )
        # The backbone's last layer keeps each pass's outputs; every other layer starts afresh.
        kept = folding.steps[folding.last_backbone]
        starts = [
            kept.target.start + turn * folding.words(kept.layer) for turn in range(folding.passes)
        ]
        first = register(
            m, Mux(self.layer == folding.last_backbone, select(self.turn, starts), 0), "first"
        )
        with m.If(self.preparing | stored.done):
            m.d.sync += self.address.eq(Mux(self.preparing, first, self.address + 1))
        return m
