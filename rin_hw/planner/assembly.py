"""Hands each unit of the gateware the few parameters that it needs from a design."""

from amaranth.lib import wiring

from rin_hw.gateware.camera.controller import SensorController
from rin_hw.gateware.camera.pipeline import CameraMemories, CameraPipeline
from rin_hw.gateware.camera.receiver import Receiver
from rin_hw.gateware.camera.reporter import Reporter
from rin_hw.gateware.camera.sensor_script import sensor_script
from rin_hw.gateware.camera.window import RawFrame
from rin_hw.gateware.chip.axi_shell import AxiShell
from rin_hw.gateware.chip.camera_shell import CameraShell, CameraUnits
from rin_hw.gateware.chip.serial_shell import SerialShell
from rin_hw.gateware.chip.video_shell import VideoShell
from rin_hw.gateware.core import Core, core_signature
from rin_hw.gateware.decision.decision import Decision
from rin_hw.gateware.front_end.feature_banks import FEATURE_BANKS
from rin_hw.gateware.front_end.front_end import FrontEnd
from rin_hw.gateware.front_end.row_buffer import TWIN_ROW
from rin_hw.gateware.link.link import Link
from rin_hw.gateware.predictor.predictor import Predictor
from rin_hw.gateware.predictor.program import FEATURES_BANK, SCORES_BANK
from rin_hw.link.protocol import Identity
from rin_hw.planner.camera import (
    CELLS,
    FRAME_BANKS,
    Rig,
    camera_memories,
    pipeline_memories,
    settings_of,
)
from rin_hw.planner.design import Design
from rin_hw.planner.link import REQUESTS, LinkSettings, buffer_shape


def front_end(design: Design) -> FrontEnd:
    return FrontEnd(
        design.folding.planes,
        design.model.gabor,
        picture=design.layout("picture"),
        lines=design.layout("lines"),
        features=[design.layout(name) for name in FEATURE_BANKS],
        twin_row=design.layout(TWIN_ROW) if design.folding.twins else None,
    )


def predictor(design: Design) -> Predictor:
    folding = design.folding
    own = (*folding.program.work_banks, SCORES_BANK, "weights", "biases")
    memories = {name: design.layout(name) for name in own}
    return Predictor(
        folding.program,
        folding.array,
        design.model.weights,
        weight_bits=folding.network.weight_bits,
        sum_bits=design.accumulator_bits,
        multipliers_in_logic=design.multipliers_in_logic,
        memories=memories | {FEATURES_BANK: design.layout(FEATURE_BANKS[0])},
    )


def decision(design: Design) -> Decision:
    model, scores = design.model, design.memories[SCORES_BANK]
    return Decision(
        model.readout,
        orientations=model.network.orientations,
        lanes=design.folding.lanes,
        scores=scores,
        pipelined=design.folding.pipelined,
    )


def core(design: Design) -> Core:
    return Core(front_end(design), predictor(design), decision(design))


def _core_ports(design: Design) -> wiring.Signature:
    folding = design.folding
    return core_signature(samplers=folding.samplers, requantisers=folding.requantisers)


def serial_shell(design: Design, settings: LinkSettings) -> SerialShell:
    link = Link(
        Identity.of(design.model, settings.depth),
        cycles_per_bit=settings.cycles_per_bit,
        requests=design.layout(REQUESTS, buffer_shape(design.model.network, settings.depth)),
    )
    return SerialShell(_core_ports(design), link, design.boot_image())


def axi_shell(design: Design) -> AxiShell:
    return AxiShell(_core_ports(design))


def _pipeline(design: Design, raw: RawFrame) -> CameraPipeline:
    settings, network = settings_of(design.model), design.model.network
    shapes = pipeline_memories(settings)
    frame = design.layout(FRAME_BANKS[0], shapes[FRAME_BANKS[0]])
    cells = design.layout(CELLS, shapes[CELLS]) if settings.search else None
    memories = CameraMemories(frame._replace(pipelined=design.folding.pipelined), cells)
    return CameraPipeline(settings, raw, memories, size=network.size, colours=network.colours)


def camera_shell(design: Design, rig: Rig, link: LinkSettings) -> CameraShell:
    frame, shapes = settings_of(design.model).frame, camera_memories(design.model, rig)
    sensor, mode, pins = rig.sensor, rig.mode(frame), rig.wiring
    units = CameraUnits(
        SensorController(
            sensor_script(sensor, mode), memory=design.layout("script", shapes["script"])
        ),
        Receiver(
            frame,
            bus_width=len(pins.data),
            places=mode.places,
            vsync_in_frame=sensor.vsync_in_frame,
        ),
        _pipeline(design, RawFrame(mode.line_lengths, mode.line_counts, mode.margin)),
        Reporter(rig.card(design.model).pack(), memory=design.layout("card", shapes["card"])),
    )
    return CameraShell(
        _core_ports(design),
        units,
        clock_hz=link.clock_hz,
        baud=link.baud,
        drives_clock=not pins.own_oscillator,
        class_pins=len(pins.classes),
    )


def video_shell(design: Design) -> VideoShell:
    frame = settings_of(design.model).frame
    pipeline = _pipeline(design, RawFrame((frame.width,), (frame.height,)))
    return VideoShell(_core_ports(design), pipeline, frame)
