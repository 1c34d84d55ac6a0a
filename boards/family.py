"""What the build flow needs to know of an FPGA family."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from amaranth import Module, Value
from amaranth.build import Platform

from rin_hw.boards.primitives import Primitives


class Resources(NamedTuple):
    logic: int
    dsp: int
    block_ram: int
    large_ram: int = 0


class Family(Primitives, ABC):
    resource_names: tuple[str, ...]
    """The vendor's words for each field of Resources that the family has."""
    nextpnr_cells: tuple[str, ...]
    """nextpnr's names for the same."""
    capacities: ClassVar[dict[str, Resources]]
    """By Amaranth's device name, from the data sheet."""
    logic_costs: ClassVar[dict[str, float]]
    """For each of the planner's logic drivers, fitted by benchmarks/planner_fit.py."""
    camera_costs: ClassVar[dict[str, float]]
    """Logic for the camera path, less that of the serial link which it replaces."""
    clocks_mhz: tuple[float, ...]
    """Those that a design may run at, fastest first."""
    pll_input_mhz: tuple[int, int]
    """The slowest and fastest oscillator that the PLL's phase detector takes."""
    pin_attributes: ClassVar[dict[str, object]]
    """Of a 3.3 V header pin with a weak pull-up."""
    synthesis: str
    """The Yosys command."""
    pack_tool: str
    bitstream_suffix: str
    slack_ns = 0.0
    """What a build must have to spare in every cycle."""
    dsp_limits_clock = False
    """Whether the DSPs, and not how full the chip is, decide the clock."""
    slow_block_ram = False
    """Whether a block's answer comes so late in the cycle that only a register may follow it."""
    spare_multipliers = 0
    """How many multipliers may be built from logic, beside those in the DSPs."""
    untimed_cell: str | None = None
    """A cell that nextpnr treats as an ideal register."""
    untimed_cell_ns = 0.0
    """The delay that nextpnr leaves out of every path from that cell."""

    @abstractmethod
    def pll_output_hz(self, input_hz: float, wanted_hz: float) -> float:
        """The nearest clock that the PLL can make."""

    @abstractmethod
    def pll(self, m: Module, platform: Platform, wanted_hz: float) -> tuple[Value, Value]:
        """The clock, and the flag that says it has locked."""

    @abstractmethod
    def place_arguments(self, platform: Platform) -> list[str]:
        """nextpnr's arguments for the part and its pins, up to the name of the routed file."""

    def pack_arguments(self, routed: str, bitstream: str) -> list[str]:
        return [routed, bitstream]

    def aim_hz(self, platform: type[Platform], used: Resources) -> float:
        """The fastest clock that a design of this size should meet with its first seed."""
        return math.inf

    @staticmethod
    def improve_netlist(module: dict[str, Any]) -> None:
        """Does in place, to a module of Yosys's JSON, what Yosys leaves undone."""

    def unregistered_cells(self, cells: dict[str, dict]) -> list[str]:
        """The untimed cells of a netlist for which `untimed_cell_ns` is too little."""
        return []
