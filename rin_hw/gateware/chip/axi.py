"""AXI4-Stream ports. They are not grouped, because Verilog tools know them by their names."""

from amaranth import Module, ResetSignal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


def running() -> Value:
    """AXI4-Stream allows no transfer during reset, which here takes effect a cycle later."""
    return ~ResetSignal()


def master_ports(bits: int) -> dict[str, wiring.Member]:
    return {
        "m_axis_tdata": Out(bits),
        "m_axis_tvalid": Out(1),
        "m_axis_tready": In(1),
        "m_axis_tlast": Out(1),
    }


def send(m: Module, source: stream.Interface, shell: wiring.Component, last: Value | int) -> None:
    """Through the shell's `master_ports`."""
    m.d.comb += [
        shell.m_axis_tdata.eq(source.payload),
        shell.m_axis_tvalid.eq(source.valid & running()),
        shell.m_axis_tlast.eq(last),
        source.ready.eq(shell.m_axis_tready),
    ]
