import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace as changed

from rin_hw.golden.errors import InputError
from rin_hw.golden.model import LayerWeights
from rin_hw.golden.model_file import load_model, save_model


def rewritten(source, target, edit):
    with safetensors.safe_open(source, "numpy") as file:
        card, tensors = json.loads(file.metadata()["rin-hw"]), file.get_tensors()
    edit(card, tensors)
    safetensors.numpy.save_file(tensors, target, {"rin-hw": json.dumps(card)})
    return target


def test_a_saved_model_opens_whole(small_model, small_model_file):
    loaded = load_model(small_model_file)
    assert (loaded.hash, loaded.network, loaded.readout) == (
        small_model.hash,
        small_model.network,
        small_model.readout,
    )


def test_a_file_of_format_version_1_still_opens():
    model = load_model(Path(__file__).with_name("format-1.safetensors"))
    assert model.hash.hex() == "f52cc8d36721c10c"
    assert [kind.name for kind in model.readout.classes] == ["c1", "c2", "c0", "c12", "c3"]


def test_the_hash_follows_weights_and_threshold_but_not_names(small_model):
    first, *others = small_model.weights
    nudged = LayerWeights(first.weight, first.bias + 1, first.shift)
    readout = small_model.readout
    renamed = tuple(changed(kind, name="other") for kind in readout.classes)
    assert replace(small_model, weights=(nudged, *others)).hash != small_model.hash
    assert replace(small_model, readout=changed(readout, reject_below=1)).hash != small_model.hash
    assert replace(small_model, readout=changed(readout, classes=renamed)).hash == small_model.hash


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda card, _: card.update(format_version=3, more=1), "format version 3.*upgrade"),
        (lambda card, _: card["network"].update(dropout=1), "dropout"),
        (lambda card, _: card["readout"]["classes"].pop(), "4 names for 5 classes"),
        (lambda _, tensors: tensors.pop("conv1.bias"), "lacks 'conv1.bias'"),
        (lambda _, tensors: tensors.update(extra=np.zeros(1)), "no place for the tensor 'extra'"),
        (lambda _, tensors: tensors["conv1.weight"].fill(32), "conv1.weight is 32"),
        (lambda _, tensors: tensors["gabor.taps"].fill(1), "the last row odd"),
        (lambda _, tensors: tensors["gabor.shape"].fill(np.nan), "gabor.shape is nan"),
    ],
)
def test_an_inconsistent_file_is_refused_by_cause(small_model_file, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        load_model(rewritten(small_model_file, tmp_path / "edited", edit))


@given(st.data())
def test_a_damaged_file_opens_or_is_refused_plainly(small_model_file, data):
    whole = small_model_file.read_bytes()
    place = data.draw(st.integers(0, len(whole) - 1))
    damaged = small_model_file.with_name("damaged")
    damaged.write_bytes(
        whole[:place] + data.draw(st.binary(min_size=1, max_size=2)) + whole[place + 1 :]
    )
    try:
        assert load_model(damaged).network.classes == 5
    except InputError as error:
        assert str(damaged) in str(error)
    damaged.write_bytes(whole[:place])
    with pytest.raises(InputError):
        load_model(damaged)


def test_a_full_disk_leaves_the_earlier_file(small_model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model"):
        save_model(small_model, path)
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [
        ("model", b"earlier")
    ]


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(InputError, match="mnist"):
        load_model("nothing")
