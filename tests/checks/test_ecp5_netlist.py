from checks.agreement import hardware_difference
from checks.ecp5_netlist import ecp5_netlist
from checks.extremes import hard_pictures
from rin_hw.boards import ECP5
from rin_hw.flow.simulation import core_simulator
from rin_hw.flow.verilog import network_verilog
from rin_hw.gateware.chip.instance import NETWORK_MODULE
from rin_hw.planner.design import Design
from rin_hw.planner.folding import Folding


def test_core_is_exact_with_every_blocks_registers_folded_in(small_model, tmp_path):
    pairs = {"paired": True, "paired_features": True}
    folding = Folding(
        network=small_model.network, lanes=2, multipliers_per_lane=2, pipelined=True, **pairs
    )
    design = Design(small_model, folding, ECP5)
    netlist, cells = ecp5_netlist(network_verilog(design), NETWORK_MODULE, tmp_path)
    memories = [each["parameters"] for each in cells if each["type"] == "DP16KD"]
    assert {each["REGMODE_B"] for each in memories} == {"OUTREG"}
    assert {int(each["DATA_WIDTH_B"], 2) for each in memories} == {9, 18, 36}

    pictures = hard_pictures(small_model.network, 4, seed=0)
    core = core_simulator(design, netlist, effort=0)
    assert hardware_difference(design, core, pictures[:1], pictures) is None
