"""The memories that layers write to: two or three work banks, and the scores."""

from collections.abc import Mapping

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.common.loops import counter
from rin_hw.gateware.common.pipeline import lookup, register, select
from rin_hw.gateware.memory.layout import RamLayout
from rin_hw.gateware.memory.ram import Ram, read_port, write_channel
from rin_hw.gateware.predictor.ports import stage_signature
from rin_hw.gateware.predictor.program import SCORES_BANK, ArrayShape, Program
from rin_hw.gateware.predictor.requantiser import outputs_signature


class WorkBanks(wiring.Component):
    """Stores the running layer's outputs in its target bank, in the order in which they come.

    Ports:
        stage: the running layer.
        outputs: from the requantisers.
        banks: a read port for each bank, by its name.
        collision: of any bank.

    Latency: each bank's own.
    Throughput: an output from each requantiser in every cycle.
    """

    def __init__(
        self, program: Program, array: ArrayShape, *, banks: Mapping[str, RamLayout]
    ) -> None:
        self._program, self._array, self._banks = program, array, banks
        ports = {name: Out(read_port(layout.shape)) for name, layout in banks.items()}
        super().__init__(
            {
                "stage": In(stage_signature(program)),
                "outputs": In(outputs_signature(array.requantisers)),
                "banks": In(wiring.Signature(ports)),
                "collision": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, share = range(self._array.lanes), self._array.lanes_per_requantiser
        turn = counter(m, self.outputs.valid, "lane", share)
        enables = Cat(self.outputs.valid & (turn.index == lane % share) for lane in lanes)
        values = [self.outputs.payload[lane // share] for lane in lanes]
        address = self._address(m, turn.wraps)

        collisions = []
        for name, layout in self._banks.items():
            m.submodules[name] = bank = Ram(layout)
            writers = [step.target.bank == name for step in self._program.steps]
            is_target = lookup(m, self.stage.layer, writers, "is_target")
            if name == SCORES_BANK:
                units = (is_target & self.outputs.valid).replicate(self._array.requantisers)
                write_channel(m, bank.write, Cat(turn.index, address), self.outputs.payload, units)
            else:
                write_channel(m, bank.write, address, values, Mux(is_target, enables, 0))
            wiring.connect(m, wiring.flipped(getattr(self.banks, name)), bank.read)
            collisions.append(bank.collision)
        m.d.comb += self.collision.eq(Cat(collisions).any())
        return m

    def _address(self, m: Module, word_end: Value) -> Value:
        """The backbone's last layer keeps each pass's outputs. Every other layer starts at 0."""
        program, stage = self._program, self.stage
        kept = program.backbone[-1]
        packing = kept.target.packing
        starts = [
            packing * (kept.target.start + index * kept.output_words)
            for index in range(program.passes)
        ]
        is_kept = stage.layer == len(program.backbone) - 1
        first = register(m, Mux(is_kept, select(stage.pass_index, starts), 0), "first_word")
        depth = max(program.bank_depths[name] for name in self._banks)
        address = Signal(range(depth * packing), name="address")
        with m.If(stage.preparing | word_end):
            m.d.sync += address.eq(Mux(stage.preparing, first, address + 1))
        return address
