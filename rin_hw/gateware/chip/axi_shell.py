"""The core behind AXI4-Stream ports, for users' own designs."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.chip import axi
from rin_hw.gateware.chip.instance import NETWORK_MODULE, instantiate
from rin_hw.gateware.decision.decision import RESULT


class AxiShell(wiring.Component):
    """`core` is the signature of the module that it holds.

    Ports:
        s_axis_*: pixels, with `tlast` on a frame's last byte.
        m_axis_*: one result for each frame.

    Latency and throughput: the core's.
    """

    def __init__(self, core: wiring.Signature) -> None:
        self._core = core
        super().__init__(
            {
                "s_axis_tdata": In(8),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                "s_axis_tlast": In(1),
                **axi.master_ports(RESULT.size),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = instantiate(m, NETWORK_MODULE, self._core)
        axi.send(m, core.results, self, last=1)
        m.d.comb += [
            core.pixels.p.data.eq(self.s_axis_tdata),
            core.pixels.p.last.eq(self.s_axis_tlast),
            core.pixels.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.pixels.ready & axi.running()),
        ]
        return m
