import pytest

from rin_hw.flow.timing import longest_path_ns


def cell(kind, name, *entries):
    return f'(CELL\n(CELLTYPE "{kind}")\n(INSTANCE {name})\n' + "\n".join(entries) + ")\n"


def entry(kind, source, sink, picoseconds):
    return f"({kind} {source} {sink} (0:0:{picoseconds}) (0:0:{picoseconds}))"


SDF = "".join(
    [
        cell(
            "top",
            "",
            *(
                entry("INTERCONNECT", *wire)
                for wire in [
                    ("dsp/O_0", "lut/I0", 1000),
                    ("ff/O", "lut/I1", 3000),
                    ("lut/O", "ff/I0", 2000),
                    ("pll/OUT", "ff/CLK", 9000),
                ]
            ),
        ),
        cell("ICESTORM_DSP", "dsp", entry("IOPATH", "CLK", "O_0", 100)),
        cell(
            "ICESTORM_LC", "lut", entry("IOPATH", "I0", "O", 500), entry("IOPATH", "I1", "O", 600)
        ),
        cell(
            "ICESTORM_LC",
            "ff",
            entry("IOPATH", "CLK", "O", 1400),
            entry("SETUPHOLD", "(posedge I0)", "(posedge CLK)", 300),
        ),
    ]
)


@pytest.mark.parametrize(("late_ns", "expected"), [(0, 7.3), (3, 7.3), (4.1, 8.0)])
def test_only_paths_from_the_dsp_are_made_later(late_ns, expected):
    assert longest_path_ns(SDF, "ICESTORM_DSP", late_ns) == pytest.approx(expected)
