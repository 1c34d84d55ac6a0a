"""The boards that ship with rin-hw, and the parts from which to describe another."""

from rin_hw.boards.board import Board, Led, Pin, ftdi_bauds
from rin_hw.boards.ecp5 import ECP5
from rin_hw.boards.ecpix5 import ECPIX5
from rin_hw.boards.ice40 import ICE40
from rin_hw.boards.icebreaker import ICEBREAKER
from rin_hw.boards.icesugar import ICESUGAR
from rin_hw.boards.ulx3s import ULX3S

BOARDS = {board.name: board for board in (ICEBREAKER, ICESUGAR, *ULX3S, *ECPIX5)}

__all__ = ["BOARDS", "ECP5", "ICE40", "Board", "Led", "Pin", "ftdi_bauds"]
