"""Recognises frameworks and inference engines by the names of the files that a process runs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# PyTorch has named its autograd threads since this release.
_FIRST_NAMING_RELEASE = (2, 3)
_PYTORCH_MODULE = re.compile(r"(.*)/torch/_C\.[^/]*\.so")
_PYTORCH_METADATA = re.compile(r"torch-(\d+)\.(\d+).*\.(?:dist|egg)-info")


@dataclass(frozen=True)
class Runtime:
    """A framework or an engine, with a pattern that finds it in the path of a mapped file."""

    name: str
    title: str
    purpose: Literal["training", "inference", "either"]
    pattern: str


RUNTIMES = (
    Runtime("pytorch", "PyTorch", "either", r"/libtorch_cpu\.so"),
    Runtime("jax", "JAX", "either", r"/jaxlib/"),
    Runtime("tensorflow", "TensorFlow", "either", r"/libtensorflow[^/]*\.so"),
    Runtime("paddle", "PaddlePaddle", "either", r"/libpaddle\.so"),
    Runtime("llama.cpp", "llama.cpp", "inference", r"/libllama\.so|/llama-(server|cli)$"),
    Runtime("llama-finetune", "llama.cpp's trainer", "training", r"/llama-finetune$"),
    Runtime("ollama", "Ollama", "inference", r"/ollama(_llama_server)?$"),
    Runtime("triton", "Triton Inference Server", "inference", r"/libtritonserver\.so"),
    Runtime("vllm", "vLLM", "inference", r"/vllm/_C[^/]*\.so"),
    Runtime("tf-serving", "TensorFlow Serving", "inference", r"/tensorflow_model_server$"),
)


@dataclass(frozen=True)
class Libraries:
    """What the mapped files of one process tell about it."""

    runtimes: tuple[str, ...]
    names_autograd_threads: bool


def read_libraries(process_folder: Path) -> Libraries:
    """Look at the mapped files of a process. Raise OSError if they are closed to this user."""
    paths = _list_executable_files(process_folder)
    runtimes = []
    for runtime in RUNTIMES:
        # Linux marks a file that was replaced, as by an upgrade, while the process ran.
        if any(re.search(runtime.pattern, path.removesuffix(" (deleted)")) for path in paths):
            runtimes.append(runtime.name)
    release = _find_pytorch_release(process_folder, paths)
    names_threads = release is not None and release >= _FIRST_NAMING_RELEASE
    return Libraries(tuple(runtimes), names_threads)


def _list_executable_files(process_folder: Path) -> set[str]:
    """Leave out mapped weights and data, whose names say nothing of the code that runs."""
    paths = set()
    for line in os.fsdecode((process_folder / "maps").read_bytes()).split("\n"):
        fields = line.split(maxsplit=5)  # address, permissions, offset, device, inode, path
        if len(fields) == 6 and "x" in fields[1]:
            paths.add(fields[5])
    return paths


def _find_pytorch_release(process_folder: Path, paths: set[str]) -> tuple[int, int] | None:
    """Take the release from the name of the metadata folder that lies beside the package."""
    releases = []
    for path in paths:
        module = _PYTORCH_MODULE.fullmatch(path)
        if module is None:
            continue
        # The process may run in a container, so the path starts from its own root.
        packages = process_folder / "root" / module[1].lstrip("/")
        for folder in packages.glob("torch-*-info"):
            metadata = _PYTORCH_METADATA.fullmatch(folder.name)
            if metadata:
                releases.append((int(metadata[1]), int(metadata[2])))
    # A botched upgrade leaves two such folders, and the older one is the safer guess.
    return min(releases, default=None)
