"""A board of your own: `rin-hw build --board examples/my_board.py`.

Here, an iCE40UP5K with a 12 MHz oscillator and an FT232R on two pins. Change the pins to yours.
"""

from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth.vendor import LatticeICE40Platform
from amaranth_boards.resources import UARTResource

from rin_hw.boards import ICE40, Board, ftdi_bauds


class MyPlatform(LatticeICE40Platform):
    device = "iCE40UP5K"
    package = "SG48"
    default_clk = "clk12"
    resources = (
        Resource("clk12", 0, Pins("20", dir="i"), Clock(12e6)),
        UARTResource(0, rx="2", tx="46", attrs=Attrs(PULLUP=1)),
    )
    connectors = ()


BOARD = Board(name="my-board", family=ICE40, platform=MyPlatform, bauds=ftdi_bauds(3_000_000))
