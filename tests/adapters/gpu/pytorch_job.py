"""A real PyTorch job that does what the last line on its standard input says.

PyTorch uses an autograd thread only for an accelerator. So the job registers a device of its own,
whose tensors keep their data on the CPU.
"""

import sys
import threading
import time
from pathlib import Path

import torch
from torch.utils._pytree import tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("stand_in")
torch.set_num_threads(1)


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, host.shape, strides=host.stride(), dtype=host.dtype, device="stand_in:0"
        )
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        result = operator(*tree_map(to_host, args), **tree_map(to_host, kwargs or {}))
        return tree_map(to_device, result)


def to_host(value):
    if isinstance(value, DeviceTensor):
        return value.host
    return torch.device("cpu") if isinstance(value, torch.device) else value


def to_device(value):
    return DeviceTensor(value) if isinstance(value, torch.Tensor) else value


weights = DeviceTensor(torch.randn(64, 64)).requires_grad_()
batch = DeviceTensor(torch.randn(8, 64))


def serve():
    with torch.no_grad():
        (batch @ weights).relu().sum()


def train():
    (batch @ weights).relu().mean().backward()
    weights.host -= 0.001 * weights.grad.host
    weights.grad = None


def save():
    torch.save(torch.zeros(2**16), Path("checkpoint.pt"))


def listen(commands):
    for line in sys.stdin:
        commands.append(line.strip())


steps = {"serve": serve, "train": train, "save": save}
commands = [input()]
listener = threading.Thread(target=listen, args=[commands])
listener.start()
confirmed = 0
while listener.is_alive():
    count = len(commands)
    steps[commands[count - 1]]()
    if count > confirmed:
        confirmed = count
        print("done", flush=True)
    time.sleep(0.02)
