"""The camera path behind AXI4-Stream ports, for a user's own sensor."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rin_hw.gateware.camera.pipeline import CameraPipeline
from rin_hw.gateware.chip import axi
from rin_hw.gateware.chip.instance import NETWORK_MODULE, instantiate
from rin_hw.gateware.common.loops import Loops
from rin_hw.gateware.common.pipeline import split
from rin_hw.golden.camera.pixels import RGB565
from rin_hw.golden.camera.records import Kind
from rin_hw.golden.camera.settings import FrameFormat

RECORD_BITS = 128


class VideoShell(wiring.Component):
    """`core` is the signature of the module that it holds.

    Ports:
        s_axis_video_*: grey, or red, green and blue from the lowest byte up. `tuser` marks a
            frame's first pixel, and `tlast` each line's last.
        m_axis_*: one record in each beat, with `tlast` on the one that closes a frame.

    Latency: the pipeline's.
    Throughput: a pixel a cycle, with a pause of a cycle after each line and each frame.
    """

    def __init__(
        self, core: wiring.Signature, pipeline: CameraPipeline, frame: FrameFormat
    ) -> None:
        self._core, self._pipeline, self._frame = core, pipeline, frame
        super().__init__(
            {
                "s_axis_video_tdata": In(8 * frame.colours),
                "s_axis_video_tvalid": In(1),
                "s_axis_video_tready": Out(1),
                "s_axis_video_tuser": In(1),
                "s_axis_video_tlast": In(1),
                **axi.master_ports(RECORD_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = instantiate(m, NETWORK_MODULE, self._core)
        m.submodules.pipeline = pipeline = self._pipeline
        wiring.connect(m, pipeline.pixels, core.pixels)
        wiring.connect(m, core.results, pipeline.results)
        axi.send(m, pipeline.records, self, last=pipeline.records.p.kind == Kind.FRAME)
        self._take_video(m)
        return m

    def _take_video(self, m: Module) -> None:
        """A frame ends with its last line or, if it is short, where the next begins."""
        video, levels = self._pipeline.video, split(self.s_axis_video_tdata, 8)
        if len(levels) > 1:
            levels = [level[8 - bits :] for level, (_, bits) in zip(levels, RGB565, strict=True)]
        valid, first, last = (
            getattr(self, f"s_axis_video_{name}") for name in ("tvalid", "tuser", "tlast")
        )
        begun = Signal(name="begun")
        lines = Loops(m, video.line_end, {"line": self._frame.height}, restart=video.frame_end)
        interrupts = valid & first & begun
        free = ~video.line_end & ~video.frame_end
        taken = valid & self.s_axis_video_tready
        m.d.comb += [
            self.s_axis_video_tready.eq(free & ~interrupts & axi.running()),
            video.pixel.eq(Cat(reversed(levels))),
            video.valid.eq(taken),
            video.torn.eq(taken & ~begun & ~first),
        ]
        m.d.sync += [
            video.line_end.eq(taken & last),
            video.frame_end.eq(lines.done | free & interrupts),
            begun.eq((begun | taken) & ~video.frame_end),
        ]
