import msgspec
import pytest

from rin_hw.golden.defaults import USUAL_PICTURE, default_network, network_for
from rin_hw.golden.model_file import load_model, shipped_models
from rin_hw.golden.presets import PRESETS, preset
from rin_hw.golden.random_model import random_model
from rin_hw.golden.recipe import Recipe
from rin_hw.support.errors import InputError


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_was_made_by_its_preset(name):
    model = load_model(name)
    assert msgspec.convert(model.training["recipe"], Recipe) == PRESETS[name]
    assert model.network == network_for(PRESETS[name], *model.network.picture_shape[1:], 10)


@pytest.mark.parametrize(
    ("name", "colours", "thousands"),
    [
        ("steerable", 1, 42),
        ("paper", 1, 9),
        ("paper-recipe", 1, 9),
        ("conv93k", 3, 93),
        ("conv238k", 3, 238),
        ("conv586k", 3, 586),
        ("resnet8", 3, 243),
        ("resnet14", 3, 341),
        ("resnet20", 3, 438),
        ("resnet26", 3, 537),
    ],
)
def test_each_row_of_the_paper_has_a_preset_of_about_its_size(name, colours, thousands):
    network = network_for(PRESETS[name], PRESETS[name].size, colours, 10)
    assert network.orientations == 16
    assert network.parameters / 1000 == pytest.approx(thousands, rel=0.015, abs=0.6)
    random_model(network)  # its sums fit the hardware


def test_mnist_keeps_to_the_size_of_the_papers_network():
    assert load_model("mnist").network.parameters <= 9000


@pytest.mark.parametrize("classes", [1, 6, 100])
@pytest.mark.parametrize("colours", [1, 3])
def test_the_default_network_sees_the_whole_picture_at_every_size(colours, classes):
    for size in range(8, 65):
        network = default_network(size, colours, classes)
        # What one plane misses of the usual picture's rim, an eighth of a turn brings into view.
        assert network.grid >= size - (3 if (size, colours) == USUAL_PICTURE else 1)
        for layer in network.layers:
            assert (layer.input.side - layer.kernel) % layer.stride == 0


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'mnsit'.*mnist"):
        preset("mnsit")
