import pytest

from rin_hw.boards import BOARDS
from rin_hw.flow.builder import link_choices
from rin_hw.flow.emulator import compile_board, power_up
from rin_hw.flow.planner import best_plan
from rin_hw.flow.targets import Wish


@pytest.fixture
def simulated_board():
    """Powers up the iCEBreaker design of a model, and gives its serial line and its plan."""
    lines = []

    def start(model, **wish):
        plan = best_plan(model, BOARDS["icebreaker"], Wish(**wish))
        link = link_choices(plan, None)[0]
        lines.append(power_up(compile_board(plan, link), plan.design, link))
        return lines[-1], plan

    yield start
    for line in lines:
        line.close()
