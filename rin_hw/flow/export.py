"""The core alone, for a user's own design: Verilog, its port description and test vectors."""

from pathlib import Path

import jinja2

from rin_hw.flow.verilog import axi_verilog
from rin_hw.gateware.cycles import count_cycles
from rin_hw.gateware.design import Design
from rin_hw.golden.decision import decide
from rin_hw.golden.errors import InputError
from rin_hw.golden.files import write_atomically
from rin_hw.golden.random_model import random_pictures
from rin_hw.golden.reference import score_tables

_VECTORS = 4
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rin_hw.flow", "."),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


def export_verilog(design: Design, out: Path) -> list[Path]:
    """`out` is the Verilog file if it ends in .v, and otherwise a folder for it."""
    verilog = out if out.suffix == ".v" else out / "rin_core.v"
    if verilog.is_dir() or (verilog.parent.exists() and not verilog.parent.is_dir()):
        raise InputError(f"cannot write {verilog}; --out must be a folder or a .v file")
    model, network = design.model, design.model.network
    pictures = random_pictures(network, _VECTORS)
    results = decide(model.readout, score_tables(model, pictures)).view("<u8")
    facts = {"design": design, "cycles": count_cycles(design.folding), "vectors": _VECTORS}

    def render(template: str) -> str:
        return _TEMPLATES.get_template(f"{template}.jinja").render(facts)

    texts = {
        verilog: render("core_header.v") + axi_verilog(design),
        verilog.with_name("rin_core_ports.md"): render("core_ports.md"),
        verilog.with_name("rin_core_bench.v"): render("core_bench.v"),
        verilog.with_name("rin_core_pixels.hex"): pictures.tobytes().hex("\n") + "\n",
        verilog.with_name("rin_core_results.hex"): "".join(f"{word:016x}\n" for word in results),
    }
    verilog.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        write_atomically(path, text.encode())
    return list(texts)
