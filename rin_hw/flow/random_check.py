"""One seeded random network and folding, held against the golden model and the planner.

`python -m rin_hw.flow.random_check [FIRST] STOP` checks a range of seeds.
"""

import random
import sys

from rin_hw.boards import ECP5, ICE40
from rin_hw.boards.primitives import Primitives
from rin_hw.flow.verilog import cell_models, network_verilog
from rin_hw.gateware.cycles import PICTURES_TO_SETTLE, count_cycles
from rin_hw.gateware.design import Design
from rin_hw.gateware.folding import Folding, divisors
from rin_hw.gateware.wrappers import NETWORK_MODULE
from rin_hw.golden.random_model import random_model, random_network, random_pictures
from rin_hw.golden.reference import score_tables
from rin_hw.sim import compare
from rin_hw.sim.core_simulator import CoreSimulator


def random_design(seed: int) -> Design:
    rng, network = random.Random(seed), random_network(seed)
    lanes = rng.choice(divisors(network.orientations))
    folding = Folding(
        network=network,
        lanes=lanes,
        multipliers_per_lane=rng.randint(
            1, min(5, max(layer.output.channels for layer in network.layers))
        ),
        samplers=rng.choice(divisors(lanes)[:2]),
        requantisers=rng.choice(divisors(lanes)),
        compact_bits=rng.choice([0, Folding.compact_bits, Folding.compact_bits]),
    )
    primitives = rng.choice([Primitives(), ICE40, ECP5])
    movable = ["features0", "features1", *folding.work_banks, "scores", "weights"]
    large = frozenset(name for name in movable if primitives.large_mode and rng.random() < 0.5)
    return Design(random_model(network, seed), folding, primitives, large)


def check_random_design(seed: int) -> str | None:
    """What differs, if anything: any stage, score or result, or the planned cycles."""
    design = random_design(seed)
    model, folding = design.model, design.folding
    verilog = cell_models(design.primitives) + network_verilog(design)
    core = CoreSimulator(model.network, verilog, NETWORK_MODULE, design.boot_image(), effort=0)
    pictures = random_pictures(model.network, 2 * PICTURES_TO_SETTLE, seed)
    records = core.run(pictures)
    differences = [compare.stage_difference(model, folding, pictures[0], core.probe(pictures[0]))]
    differences += [
        compare.output_difference(model, table, record["scores"].T, record["result"])
        for table, record in zip(score_tables(model, pictures), records, strict=True)
    ]
    cycles = records["cycle"].tolist()
    counted, planned = (cycles[-1] - cycles[-2], cycles[0]), tuple(count_cycles(folding))
    if counted != planned:
        differences.append(f"cycles and latency are {counted}, but were planned as {planned}")
    return next(filter(None, differences), None)


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:]))
    failures = {seed: difference for seed in seeds if (difference := check_random_design(seed))}
    print(f"{len(seeds) - len(failures)} of {len(seeds)} random designs agree")
    sys.exit("\n".join(f"seed {seed}: {text}" for seed, text in failures.items()) or 0)
