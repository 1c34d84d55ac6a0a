from dataclasses import replace

import pytest

from rin_hw.boards import BOARDS, ICE40, ftdi_bauds
from rin_hw.flow.targets import choose_baud, find_board
from rin_hw.gateware.top import Top, reset_cycles
from rin_hw.golden.errors import InputError
from rin_hw.golden.protocol import BAUDS


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_each_board_has_its_pins_clocks_and_a_baud_rate_that_hosts_try(board):
    assert board.clocks_hz == [mhz * 1e6 for mhz in board.family.clocks_mhz]
    assert set(board.bauds) <= set(BAUDS)
    top = Top(board, board.clocks_hz[0], flash=board.boots_from_flash)
    assert "uart_0__tx" in board.platform().prepare(top).files["top.il"]
    assert all(reset_cycles(hz) / hz >= 15e-6 for hz in board.clocks_hz)


def test_the_icebreaker_pll_has_the_known_settings_for_48_mhz():
    board = BOARDS["icebreaker"]
    design = board.platform().prepare(Top(board, 48e6, flash=False)).files["top.il"]
    for setting in ("SB_PLL40_PAD", "DIVR 0", "DIVF 63", "DIVQ 4", "FILTER_RANGE 1"):
        assert setting in design


@pytest.mark.parametrize("base", [3_000_000, 12_000_000])
def test_ftdi_rates_are_within_half_a_percent_of_a_real_divisor(base):
    divisors = [1, 1.5, *(eighths / 8 for eighths in range(16, 1000))]
    for rate in ftdi_bauds(base):
        assert min(abs(base / divisor / rate - 1) for divisor in divisors) < 0.005


def test_the_baud_rate_follows_clock_and_bridge():
    board = BOARDS["icebreaker"]
    assert [choose_baud(board, hz, None) for hz in (48e6, 45e6)] == [12_000_000, 8_000_000]
    with pytest.raises(InputError, match="does not run at 12000000 baud; choose from 3000000"):
        choose_baud(BOARDS["ulx3s-85f"], 100e6, 12_000_000)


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
