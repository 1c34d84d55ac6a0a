"""The two shells around the core: AXI4-Stream for users' designs, and serial for the boards.

Both refer to the core as a Verilog module, so that the very same text is simulated, exported and
synthesised.
"""

from amaranth import ClockSignal, Instance, Module, Mux, ResetInserter, ResetSignal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.core import core_signature
from rin_hw.gateware.decision import RESULT
from rin_hw.gateware.design import Design
from rin_hw.gateware.flash_loader import FLASH_PINS, FlashLoader
from rin_hw.gateware.link.link import Link
from rin_hw.gateware.link.settings import LinkSettings

NETWORK_MODULE = "rin_network"
SERIAL_MODULE = "rin_serial"
AXI_MODULE = "rin_core"
SERIAL_PORTS = wiring.Signature(
    {
        "rx": In(1, init=1),
        "tx": Out(1, init=1),
        "leds": Out(2),
        "flash": Out(FLASH_PINS),
        "collision": Out(1),
    }
)


def instantiate(m: Module, name: str, signature: wiring.Signature) -> wiring.PureInterface:
    """Place a module that was emitted from a component with this signature."""
    ports = signature.create(path=(name,))
    connections = [
        ("i" if member.flow == In else "o", "__".join(path), Value.cast(value))
        for path, member, value in signature.flatten(ports)
    ]
    m.submodules[name] = Instance(name, *connections, i_clk=ClockSignal(), i_rst=ResetSignal())
    return ports


class SerialShell(wiring.Component):
    def __init__(self, design: Design, settings: LinkSettings) -> None:
        self._design, self._settings = design, settings
        super().__init__(SERIAL_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = instantiate(m, NETWORK_MODULE, core_signature(self._design))
        link = Link(self._design, self._settings)
        if self._design.weights_in_flash:
            m.submodules.flash_loader = loader = FlashLoader(self._design.boot_image())
            wiring.connect(m, loader.flash, wiring.flipped(self.flash))
            wiring.connect(m, loader.bytes, core.boot)
            # Nothing is answered with weights that have not passed their CRC.
            m.submodules.link = ResetInserter(~loader.done)(link)
            m.d.comb += self.leds.eq(Mux(loader.done, link.leds, loader.failed << 1))
        else:
            m.submodules.link = link
            m.d.comb += self.leds.eq(link.leds)
        wiring.connect(m, link.pixels, core.pixels)
        wiring.connect(m, core.results, link.results)
        wiring.connect(m, core.tap, link.tap)
        m.d.comb += [link.rx.eq(self.rx), self.tx.eq(link.tx)]
        m.d.comb += self.collision.eq(core.collision | link.collision)
        return m


class AxiShell(wiring.Component):
    def __init__(self, design: Design) -> None:
        self._design = design
        super().__init__(
            {
                "s_axis_tdata": In(8),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "s_axis_tlast": In(1),
                "m_axis_tdata": Out(RESULT.size),
                "m_axis_tvalid": Out(1),
                "m_axis_tready": In(1),
                "m_axis_tlast": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = instantiate(m, NETWORK_MODULE, core_signature(self._design))
        # AXI4-Stream allows no transfer during reset, which here takes effect a cycle later.
        running = ~ResetSignal()
        m.d.comb += [
            core.pixels.p.data.eq(self.s_axis_tdata),
            core.pixels.p.last.eq(self.s_axis_tlast),
            core.pixels.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.pixels.ready & running),
            self.m_axis_tdata.eq(core.results.payload),
            self.m_axis_tvalid.eq(core.results.valid & running),
            self.m_axis_tlast.eq(1),
            core.results.ready.eq(self.m_axis_tready),
        ]
        return m
