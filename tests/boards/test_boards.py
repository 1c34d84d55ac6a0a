import re
from dataclasses import replace

import pytest
from amaranth import Module
from amaranth.back import rtlil
from amaranth.build import Clock, Pins, Resource
from amaranth.vendor import LatticeICE40Platform
from amaranth_boards.resources import UARTResource

from rin_hw.boards import BOARDS, ECP5, ICE40, Board, Led, ftdi_bauds
from rin_hw.gateware.chip.top import Top
from rin_hw.link.protocol import BAUDS
from rin_hw.planner.link import choose_baud
from rin_hw.planner.targets import find_board
from rin_hw.support.errors import InputError


def own_board(mhz, family=ICE40, package="SG48", clock_pin="20", **fields):
    class Platform(LatticeICE40Platform):
        device, default_clk, connectors = "iCE40UP5K", "clock", ()
        resources = (
            Resource("clock", 0, Pins(clock_pin, dir="i"), Clock(mhz * 1e6)),
            UARTResource(0, rx="2", tx="46"),
        )
        package = None

    Platform.package, Platform.device = package, next(iter(family.capacities))
    return Board(name="own", family=family, platform=Platform, bauds=(115_200,), **fields)


def top_of(board, clock_hz):
    return board.platform().prepare(Top(board, clock_hz, flash=False)).files


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_each_board_has_its_pins_clocks_and_a_baud_rate_that_hosts_try(board):
    assert board.clocks_hz == [mhz * 1e6 for mhz in board.family.clocks_mhz]
    assert set(board.bauds) <= set(BAUDS)
    top = Top(board, board.clocks_hz[0], flash=board.boots_from_flash)
    assert "uart_0__tx" in board.platform().prepare(top).files["top.il"]


def test_the_icebreaker_pll_has_the_known_settings_for_48_mhz():
    design = top_of(BOARDS["icebreaker"], 48e6)["top.il"]
    for setting in ("SB_PLL40_PAD", "DIVR 0", "DIVF 63", "DIVQ 4", "FILTER_RANGE 1"):
        assert setting in design


@pytest.mark.parametrize("oscillator", [10, 12, 16, 25, 27, 48, 100, 133])
@pytest.mark.parametrize("family", [ICE40, ECP5], ids=lambda family: family.name)
def test_each_pll_setting_is_within_the_chips_limits_and_gives_its_clock(family, oscillator):
    board = own_board(oscillator, family)
    for clock_hz in board.clocks_hz:
        family.pll(m := Module(), platform := board.platform(), clock_hz)
        found = re.findall(
            r"parameter .*?(\w+) (\d+)\n", rtlil.convert(m, platform=platform, ports=[])
        )
        setting = {name: int(value) for name, value in found}
        if family is ICE40:
            detector = oscillator / (setting["DIVR"] + 1)
            vco = detector * (setting["DIVF"] + 1)
            assert 10 <= detector <= 133 and 533 <= vco <= 1066 and setting["DIVF"] < 128
            assert vco / 2 ** setting["DIVQ"] == pytest.approx(clock_hz / 1e6)
            assert 16e6 <= clock_hz <= 50e6, "the PLL's slowest output and the DSP's fastest clock"
        else:
            detector = oscillator / setting["CLKI_DIV"]
            vco = detector * setting["CLKFB_DIV"] * setting["CLKOP_DIV"]
            assert detector >= 10 and 400 <= vco <= 800
            assert vco / setting["CLKOS_DIV"] == pytest.approx(clock_hz / 1e6)


@pytest.mark.parametrize(
    ("package", "pin", "form"),
    [("SG48", "35", "PAD"), ("UWG30", "B3", "PAD"), ("SG48", "20", "CORE")],
)
def test_the_pin_beside_the_pll_gets_its_pad_form(package, pin, form):
    board = own_board(12, package=package, clock_pin=pin)
    assert f"SB_PLL40_{form}" in top_of(board, 48e6)["top.il"]


def test_the_ulx3s_drives_the_esp32s_gpio0_on_every_revision_and_no_other_pin():
    constraints = top_of(BOARDS["ulx3s-85f"], 75e6)["top.lpf"]
    located = re.findall(r'LOCATE COMP "(esp32\w+)" SITE "(\w+)"', constraints)
    assert sorted(site for _, site in located) == ["F1", "L2"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"mhz": 8}, "8 MHz clock, but the PLL takes 10 to 133"),
        ({"mhz": 200}, "200 MHz clock"),
        ({"mhz": 12, "leds": (Led("led", 3),)}, "no resource led 3"),
        ({"mhz": 12, "boots_from_flash": True}, "no resource spi_flash_1x"),
    ],
)
def test_a_board_that_cannot_work_is_refused_at_once(fields, cause):
    with pytest.raises(ValueError, match=cause):
        own_board(**fields)


@pytest.mark.parametrize("base", [3_000_000, 12_000_000])
def test_ftdi_rates_are_within_half_a_percent_of_a_real_divisor(base):
    divisors = [1, 1.5, *(eighths / 8 for eighths in range(16, 1000))]
    for rate in ftdi_bauds(base):
        assert min(abs(base / divisor / rate - 1) for divisor in divisors) < 0.005


def test_the_baud_rate_follows_clock_and_bridge():
    board = BOARDS["icebreaker"]
    assert [choose_baud(board, hz, None) for hz in (48e6, 45e6)] == [12_000_000, 6_000_000]
    with pytest.raises(InputError, match="does not run at 12000000 baud; choose from 3000000"):
        choose_baud(BOARDS["ulx3s-85f"], 100e6, 12_000_000)


def test_a_default_build_on_macos_stays_within_its_ftdi_driver(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    assert choose_baud(BOARDS["icebreaker"], 48e6, None) == 3_000_000
    assert choose_baud(BOARDS["icebreaker"], 48e6, 12_000_000) == 12_000_000


def test_a_dsp_without_its_registers_is_noticed():
    registers = ("A_REG", "B_REG", "TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG")
    good = dict.fromkeys(registers, "1") | {"TOPOUTPUT_SELECT": "10", "BOTOUTPUT_SELECT": "10"}
    cells = {key: {"type": "SB_MAC16", "parameters": good | {key: "0"}} for key in good}
    cells["good"] = {"type": "SB_MAC16", "parameters": good}
    assert ICE40.unregistered_cells(cells) == list(good)


def test_a_board_in_a_users_file(checkout, tmp_path):
    assert find_board(checkout / "examples/my_board.py").family is ICE40
    (tmp_path / "empty.py").write_text("")
    with pytest.raises(InputError, match="must set BOARD"):
        find_board(tmp_path / "empty.py")
    with pytest.raises(InputError, match="one of icebreaker"):
        find_board("iCEBreaker2")


def test_a_part_of_another_family_is_refused():
    with pytest.raises(ValueError, match="LFE5U-85F"):
        replace(BOARDS["ulx3s-85f"], family=ICE40)
