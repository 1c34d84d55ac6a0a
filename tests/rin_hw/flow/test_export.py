import json
import os
import runpy
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from rin_hw.flow.export import export_verilog
from rin_hw.flow.tools import run_yosys
from rin_hw.planner.design import Design
from rin_hw.sim.verilator import require_verilator


@pytest.fixture(scope="module")
def exported(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    command("export", "--format", "verilog", "--out", folder)
    return folder


def test_the_portable_core_passes_verilators_lint(exported):
    environment = os.environ | {"PATH": require_verilator().search_path}
    line = ["verilator", "--lint-only", "--top-module", "rin_core", "rin_core.v"]
    done = subprocess.run(line, cwd=exported, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_the_vectors_pass_in_icarus_and_a_wrong_one_fails(exported, tmp_path):
    def verdict():
        return subprocess.check_output(["vvp", "bench"], cwd=tmp_path, text=True)

    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    subprocess.run(
        ["iverilog", "-o", "bench", "rin_core.v", "rin_core_bench.v"], cwd=tmp_path, check=True
    )
    assert "PASS" in verdict()
    results = tmp_path / "rin_core_results.hex"
    results.write_text("f" + results.read_text()[1:])
    assert "FAIL: picture 0" in verdict()


def test_the_portable_core_maps_to_xilinx_dsps_and_block_ram(exported):
    script = ["read_verilog rin_core.v", "synth_xilinx -flatten -top rin_core -run :map_ffram"]
    run_yosys([*script, "tee -o cells.json stat -json"], exported)
    kinds = Counter(
        json.loads((exported / "cells.json").read_text())["design"]["num_cells_by_type"]
    )
    assert kinds["DSP48E1"] == 16 + 2, "pairs take one more in each lane"
    assert kinds["RAMB18E1"] + kinds["RAMB36E1"] >= 2


def test_a_board_gives_its_familys_primitives(command, tmp_path):
    command("export", "--format", "verilog", "--board", "icebreaker", "--out", tmp_path / "core.v")
    assert (tmp_path / "core.v").read_text().count("SB_MAC16 #") == 8


def test_class_names_stay_text(small_design, tmp_path):
    model, name = small_design.model, "*/ endmodule\n<b>"
    classes = tuple(changed(kind, name=name) for kind in model.readout.classes)
    named = replace(model, readout=changed(model.readout, classes=classes))
    verilog, ports, *_ = export_verilog(Design(named, small_design.folding), tmp_path)
    assert "*/ endmodule" not in verilog.read_text()
    assert json.loads(ports.read_text().split("\n    0  ")[1].split("\n")[0]) == name


def test_the_example_design_around_the_amaranth_core(checkout, capsys):
    runpy.run_path(str(checkout / "examples/own_design.py"), run_name="__main__")
    assert "The LEDs show 4" in capsys.readouterr().out
