import msgspec
import pytest

from rin_hw.golden.errors import InputError
from rin_hw.golden.model_file import load_model, shipped_models
from rin_hw.golden.presets import PRESETS, default_network, network_for, preset
from rin_hw.golden.recipe import Recipe


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_was_made_by_its_preset(name):
    model = load_model(name)
    assert msgspec.convert(model.training["recipe"], Recipe) == PRESETS[name]
    assert model.network == network_for(PRESETS[name], 28, 1, 10)


def test_mnist_keeps_to_the_size_of_the_papers_network():
    assert load_model("mnist").network.parameters <= 9000


@pytest.mark.parametrize("classes", [1, 6, 100])
@pytest.mark.parametrize("colours", [1, 3])
def test_the_default_network_sees_the_whole_picture_at_every_size(colours, classes):
    for size in range(8, 65):
        network = default_network(size, colours, classes)
        assert network.grid >= size - 1
        for layer in network.layers:
            assert (layer.input.side - layer.kernel) % layer.stride == 0


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'mnsit'.*mnist"):
        preset("mnsit")
