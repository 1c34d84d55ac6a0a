"""Numbers and paths on the command line."""

import pytest

NUMBERS = ["0", "-1", "nan", "inf", "1e3", "", "9" * 30]


@pytest.mark.parametrize(
    ("start", "option"),
    [
        ("plan --board icebreaker", "--lanes"),
        ("plan --board icebreaker", "--multipliers-per-lane"),
        ("plan --board icebreaker", "--mode"),
        ("plan", "--board"),
        ("build --board icebreaker", "--baud"),
        ("export --out unused", "--multipliers-per-lane"),
    ],
)
def test_an_impossible_hardware_option_is_refused(capped, start, option):
    for value in NUMBERS:
        capped(*start.split(), f"{option}={value}", statuses=[2])


@pytest.mark.parametrize("option", ["--limit", "--seed"])
def test_any_number_for_eval(capped, checkout, option):
    for value in NUMBERS:
        capped("eval", checkout / "examples/digits.npz", "--rotate", f"{option}={value}")


@pytest.mark.parametrize(
    "name", ["a" * 5000, "loop", "loop/a", "file/a", "\udce9", "a\n\x1b[2J"], ids=range(6)
)
def test_an_impossible_path_is_refused(capped, checkout, tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "file").touch()
    path, digit = tmp_path / name, checkout / "examples/digit.png"
    for line in (["predict", path], ["predict", digit, "--model", path], ["plan", "--board", path]):
        assert "\x1b" not in capped(*line, statuses=[2])


def test_a_model_whose_name_is_not_utf_8(capped, checkout, small_model_file, tmp_path):
    (tmp_path / "mod\udce8le").write_bytes(small_model_file.read_bytes())
    digit = checkout / "examples/digit.png"
    capped("predict", digit, "--model", tmp_path / "mod\udce8le", statuses=[0])
