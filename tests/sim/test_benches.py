"""Every cocotb bench, on Verilog emitted for the iCE40's primitives unless said otherwise."""

from dataclasses import replace

import pytest

from checks.ecp5_netlist import ecp5_netlist
from rin_hw import load_model
from rin_hw.boards import BOARDS, ECP5, ICE40
from rin_hw.flow.export import export_verilog
from rin_hw.flow.verilog import cell_models, emit, network_verilog, serial_verilog
from rin_hw.gateware.front_end.gabor import GaborUnit
from rin_hw.gateware.front_end.reorientation import Reorientation
from rin_hw.gateware.predictor.mac_array import MacArray
from rin_hw.golden.description import Gabor, Network
from rin_hw.golden.layers import Conv
from rin_hw.golden.random_model import random_model
from rin_hw.planner import assembly
from rin_hw.planner.design import Design
from rin_hw.planner.folding import Folding
from rin_hw.planner.search import best_plan
from rin_hw.planner.targets import Wish
from rin_hw.sim.cocotb_runner import run_bench


@pytest.fixture
def unit_bench(tmp_path):
    def run(bench, unit, design, mapped=lambda verilog: cell_models(ICE40) + verilog):
        folding = design.folding
        verilog = emit(bench, [design.model.hash, folding, design.large_rams], lambda: unit(design))
        settings = {
            "lanes": folding.lanes,
            "multipliers_per_lane": folding.multipliers_per_lane,
            "samplers": folding.samplers,
            "sample_cycles": GaborUnit.sample_cycles(folding.network.gabor),
            "score_stride": folding.program.steps[-1].target.stride,
            "latency": MacArray.latency(folding.array),
            "terms_per_cycle": folding.array.terms_per_cycle,
        }
        return run_bench(bench, mapped(verilog), bench, design.model, tmp_path, **settings)

    return run


@pytest.fixture(scope="module")
def colour_design():
    network = Network(
        size=10,
        colours=3,
        orientations=8,
        classes=2,
        gabor=Gabor(mothers=2, kernel=5),
        backbone=(Conv(channels=3),),
        predictor=(2,),
        weight_bits=8,
    )
    folding = Folding(network=network, lanes=4, multipliers_per_lane=3, samplers=2)
    return Design(random_model(network), folding, ICE40)


def test_reorientation(unit_bench, colour_design):
    def unit(design):
        return Reorientation(design.folding.planes, bank=design.layout("picture"))

    assert unit_bench("reorientation", unit, colour_design) == 1


def test_gabor(unit_bench, colour_design):
    def unit(design):
        return GaborUnit(
            design.model.network.gabor, design.model.gabor, lines=design.layout("lines")
        )

    assert unit_bench("gabor", unit, colour_design) == 2


def test_mac_array(unit_bench, colour_design):
    model = random_model(colour_design.model.network)
    model.weights[0].weight[0] = -128
    extreme = replace(colour_design, model=replace(model))

    def unit(design):
        return MacArray(
            design.folding.array, ICE40, weight_bits=8, sum_bits=design.accumulator_bits
        )

    assert unit_bench("mac_array", unit, extreme) == 1


@pytest.mark.parametrize("paired", [False, True])
def test_mac_array_as_synthesised_for_the_ecp5_with_its_registers_folded(
    unit_bench, paired, tmp_path
):
    network = Network(
        size=8,
        orientations=4,
        classes=2,
        backbone=(Conv(channels=2),),
        predictor=(2,),
        weight_bits=8,
    )
    model = random_model(network)
    model.weights[0].weight[0], model.weights[0].weight[1] = -128, 127
    folding = Folding(
        network=network,
        lanes=2,
        multipliers_per_lane=2,
        paired=paired,
        paired_features=paired,
        pipelined=paired,
    )

    def unit(design):
        return MacArray(folding.array, ECP5, weight_bits=8, sum_bits=22, in_logic=1 + 2 * paired)

    def mapped(verilog):
        netlist, cells = ecp5_netlist(verilog, "mac_array", tmp_path)
        multipliers = [each for each in cells if each["type"] == "MULT18X18D"]
        assert [each["parameters"]["REG_OUTPUT_CLK"] for each in multipliers] == ["CLK0"] * 3
        return netlist

    assert unit_bench("mac_array", unit, Design(replace(model), folding, ECP5), mapped) == 1


def test_predictor(unit_bench, small_design):
    assert unit_bench("predictor", assembly.predictor, small_design) == 1


def test_decision(unit_bench, small_design):
    assert unit_bench("decision", assembly.decision, small_design) == 1


def test_core_under_stalls(small_design, tmp_path):
    verilog = cell_models(ICE40) + network_verilog(small_design)
    assert run_bench("core", verilog, "rin_network", small_design.model, tmp_path) == 7


def test_exported_portable_core_on_axi_stream(small_design, tmp_path):
    portable = Design(small_design.model, small_design.folding)
    verilog = export_verilog(portable, tmp_path / "export")[0].read_text()
    assert run_bench("axi", verilog, "rin_core", portable.model, tmp_path) == 4


def test_icebreaker_design_of_the_shipped_model_through_its_pins(tmp_path):
    plan = best_plan(load_model("mnist"), BOARDS["icebreaker"], Wish(mode="multiplexed"))
    link = plan.link_choices()[0]
    verilog = cell_models(ICE40) + serial_verilog(plan.design, link)
    assert run_bench("board", verilog, "rin_serial", plan.design.model, tmp_path, **vars(link)) == 4
