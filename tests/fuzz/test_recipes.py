"""The TOML recipe with its description, and the options of `train`, up to the first step."""

import json
import re

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rin_hw.golden.recipe import OnePlane, Recipe

TEXT = b"""size = 12
orientations = 4
symmetry = 1

[network]
gabor = { type = "steerable", mothers = 2, kernel = 3, stride = 1, side = 10 }
predictor = [4]
weight_bits = 4
backbone = [
    { channels = 3, kernel = 3, stride = 1, padding = 1 },
    { type = "max_pool", kernel = 2, stride = 2, padding = 0 },
    { type = "residual", channels = 4, stride = 2 },
    { type = "average_pool" },
]
"""


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(assignments(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def assignments(table):
    return [f'"{key}" = {toml(value)}' for key, value in table.items() if value is not None]


@pytest.fixture(scope="module")
def train(capped_training, folder_of):
    data = folder_of({}) / "a.npz"
    np.savez(data, x=np.random.default_rng(0).integers(0, 256, (4, 12, 12), np.uint8), y=[0, 1] * 2)

    def run(text, *options, **expected):
        folder = folder_of({"recipe.toml": text})
        files = "--config", folder / "recipe.toml", "--out", folder / "model"
        return capped_training("train", data, *files, *options, **expected)

    run(TEXT, statuses=[0])
    return run


@given(st.data())
def test_damaged_text(train, damaged, data):
    train(data.draw(damaged(TEXT)))


@pytest.mark.parametrize("section", ["network", None])
@given(st.data())
def test_any_value_for_any_key(train, spoil, section, data):
    recipe = msgspec.to_builtins(Recipe(one_plane=OnePlane(), symmetries={"0": 2}))
    recipe |= msgspec.toml.decode(TEXT)
    spoil(data, recipe.get(section, recipe))
    text = "\n".join(assignments(recipe))
    train(text.encode(), statuses=[2] if re.search(r"\b(nan|inf)\b", text) else [0, 2])


WIDE = """size = 64
orientations = 64
batch = %d
network.gabor.stride = 1
network.predictor = [4]
network.backbone = [{channels = %d}, {type = "max_pool", kernel = 16}, {type = "max_pool"}]
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("seed = " + "9" * 60_000, "recipe.toml"),
        ("a = " + "{a = " * 10_000, "recipe.toml"),
        ("a" + ".a" * 30_000 + " = 1", "recipe.toml"),
        ("[a" + ".a" * 30_000 + "]", "recipe.toml"),
        (WIDE % (2, 512), "activations"),
        (WIDE % (4096, 48), "batch"),
    ],
    ids=lambda text: text[:12],
)
def test_what_would_take_gigabytes_or_hours_is_refused(train, text, cause):
    assert cause in train(text.encode(), statuses=[2])


@pytest.mark.parametrize(
    "option", ["size", "orientations", "epochs", "seed", "zero", "reject-below", "symmetry", "crop"]
)
def test_an_impossible_option_is_refused(train, option):
    for value in ("-999", "nan", "inf", "1e999", "", "9" * 30, "0,0,9," + "9" * 30):
        train(TEXT, f"--{option}={value}", statuses=[2])
