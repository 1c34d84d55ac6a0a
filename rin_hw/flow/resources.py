"""What a design takes of a chip. DSP and memory blocks are counted; logic is estimated."""

from functools import cache
from itertools import combinations

from rin_hw.boards.family import Family, Resources
from rin_hw.gateware.design import Design
from rin_hw.gateware.fir import signed_digits
from rin_hw.gateware.ram import rows_of
from rin_hw.gateware.tiling import RamShape, count_blocks


def blocks(shape: RamShape, family: Family, *, large: bool) -> int:
    return count_blocks(rows_of(shape, family, large=large))


@cache
def choose_large_rams(
    memories: tuple[tuple[str, RamShape], ...], family: Family, available: int
) -> frozenset[str]:
    """The memories whose move to the large blocks frees the most block RAM."""
    costs = {
        name: (blocks(shape, family, large=False), blocks(shape, family, large=True))
        for name, shape in memories
        if shape.single_port and available
    }
    sets = (names for count in range(len(costs) + 1) for names in combinations(costs, count))
    fitting = (names for names in sets if sum(costs[name][1] for name in names) <= available)
    return frozenset(max(fitting, key=lambda names: sum(costs[name][0] for name in names)))


def block_rams(design: Design, family: Family, requests: RamShape) -> dict[str, int]:
    """The blocks of each memory, large or not."""
    return {
        name: design.copies(name) * blocks(shape, family, large=name in design.large_rams)
        for name, shape in (design.memories | {"requests": requests}).items()
    }


def logic_drivers(design: Design, family: Family) -> dict[str, int]:
    """The quantities that logic grows with. The family knows what one of each costs."""
    folding, network = design.folding, design.folding.network
    taps = design.model.gabor.taps[..., : network.gabor.kernel // 2 + 1].ravel().tolist()
    rows = {
        name: len(rows_of(shape, family, large=name in design.large_rams))
        for name, shape in design.memories.items()
    }
    return {
        "fixed": 1,
        "accumulator_bits": folding.multipliers * design.accumulator_bits,
        "lanes": folding.lanes,
        "samplers": folding.samplers,
        "requantisers": folding.requantisers,
        "gabor_adders": folding.samplers * sum(bool(tap) + len(signed_digits(tap)) for tap in taps),
        "flash_loader": design.weights_in_flash,
        "gabor_rows": folding.samplers * network.gabor.kernel,
        "address_bits": (
            folding.bank_depths["work0"] * design.memories["weights"].depth
        ).bit_length(),
        "read_mux_bits": sum(
            design.copies(name) * (rows[name] - 1) * shape.lanes * shape.bits
            for name, shape in design.memories.items()
        ),
    }


def count_resources(design: Design, family: Family, requests: RamShape) -> Resources:
    rams = block_rams(design, family, requests)
    large = sum(rams[name] for name in design.large_rams)
    drivers = logic_drivers(design, family)
    return Resources(
        logic=round(sum(family.logic_costs[name] * amount for name, amount in drivers.items())),
        dsp=-(-design.folding.multipliers // family.products_per_dsp),
        block_ram=sum(rams.values()) - large,
        large_ram=large,
    )
