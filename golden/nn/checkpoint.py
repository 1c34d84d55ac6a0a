"""The state of a run after an epoch, as safetensors: loading one runs no code."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from rin_hw.golden.errors import InputError
from rin_hw.golden.files import write_atomically


def save_checkpoint(
    path: Path, module: nn.Module, optimiser: torch.optim.Optimizer, epochs_done: int
) -> None:
    tensors = {"epochs_done": torch.tensor(epochs_done)}
    tensors |= {f"module/{name}": value for name, value in module.state_dict().items()}
    for name, parameter in module.named_parameters():
        state = optimiser.state[parameter]
        tensors |= {f"{name}/{key}": value for key, value in state.items()}
    write_atomically(path, safetensors.torch.save(tensors))


def load_checkpoint(path: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Restore the module and the optimiser, and return the number of epochs done."""
    try:
        tensors = safetensors.torch.load(path.read_bytes())

        def under(prefix: str) -> dict[str, torch.Tensor]:
            return {
                name.removeprefix(prefix): value.clone()
                for name, value in tensors.items()
                if name.startswith(prefix)
            }

        module.load_state_dict(under("module/"))
        for name, parameter in module.named_parameters():
            optimiser.state[parameter] = under(f"{name}/")
        return int(tensors["epochs_done"])
    except (safetensors.SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"the checkpoint {path} is damaged; delete it to start afresh") from error
