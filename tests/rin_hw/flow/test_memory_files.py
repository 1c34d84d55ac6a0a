import json

from rin_hw.flow.memory_files import with_memory_files
from rin_hw.flow.tools import run_yosys
from rin_hw.flow.verilog import network_verilog
from rin_hw.support.files import write_sources


def test_yosys_reads_the_same_contents_from_the_files(small_design, tmp_path):
    def contents(sources):
        write_sources(tmp_path, sources)
        run_yosys(["read_verilog a.v", "proc", "memory_collect", "write_json a.json"], tmp_path)
        (module,) = json.loads((tmp_path / "a.json").read_text())["modules"].values()
        memories = (each["parameters"] for each in module["cells"].values())
        return {each["MEMID"]: each["INIT"] for each in memories if "1" in each.get("INIT", "")}

    verilog = network_verilog(small_design)
    moved = with_memory_files("a.v", verilog)
    assert "initial begin" not in moved["a.v"]
    assert len(contents(moved)) == len(moved) - 1 > 1
    assert contents(moved) == contents({"a.v": verilog})
