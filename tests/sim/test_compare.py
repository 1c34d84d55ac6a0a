import numpy as np

from rin_hw.sim.compare import first_difference


def test_a_mismatch_names_the_first_orientation_position_and_channel():
    golden = np.zeros((4, 5, 5, 6), int)
    hardware = golden.copy()
    assert first_difference("conv1", golden, hardware) is None
    hardware[2, 1, 3, 4] = hardware[3, 0, 0, 0] = -7
    assert first_difference("conv1", golden, hardware) == (
        "conv1, orientation 2, row 1, column 3, channel 4: "
        "the hardware has -7 and the golden model 0"
    )
