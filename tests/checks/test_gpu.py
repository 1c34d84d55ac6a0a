import pytest

from checks import gpu


def test_without_a_gpu_the_check_does_not_pass():
    with pytest.raises(SystemExit, match="needs a CUDA GPU"):
        gpu.main()
