"""Tools are found with no environment activated, and an old one is turned down before any work."""

import os

import pytest

from rin_hw.flow.tools import run_yosys
from rin_hw.sim import verilator


def install_stand_in(folder, version):
    folder.mkdir(parents=True)
    (folder / "verilator").write_text(f"#!/bin/sh\necho Verilator {version} 2023-01-22\n")
    (folder / "verilator").chmod(0o755)


@pytest.fixture
def old_verilator(tmp_path, monkeypatch):
    install_stand_in(tmp_path / "bin", "5.006")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("RIN_HW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(verilator, "_own_prefix", lambda: tmp_path / "own")
    verilator.find_verilator.cache_clear()
    yield
    verilator.find_verilator.cache_clear()


def test_yosys_runs_with_nothing_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    run_yosys(["tee -o said.txt log found"], tmp_path)
    assert (tmp_path / "said.txt").read_text() == "found\n"


def test_the_installed_verilator_hides_an_old_one_on_the_path(old_verilator, tmp_path):
    install_stand_in(tmp_path / "own/bin", "5.036")
    found = verilator.require_verilator()
    assert found.version == "5.036"
    assert found.search_path.split(os.pathsep)[0] == str(tmp_path / "own/bin")


@pytest.mark.parametrize("job", ["sim", "emulate"])
def test_an_old_verilator_is_named_before_anything_is_generated(
    old_verilator, command, checkout, job
):
    inputs = [checkout / "examples/digit.png"] if job == "sim" else []
    refused = command(job, *inputs, "--board", "icebreaker", "--lanes", 1, status=1)
    assert "Verilator 5.036 or later" in refused.stderr and "Generating" not in refused.stderr
