"""Finds the files that make up a server's model, so that a plan holds only while they do."""

# ruff: noqa: PTH111, PTH113 - unlike Path, os.path takes any word without raising
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from stipula.adapters.inference.programs import SCRIPT_SUFFIXES, file_digest
from stipula_models.inference.definitions import InferenceServer

WEIGHTS = re.compile(r".*\.(gguf|ggml|safetensors|bin|pth?|ckpt|onnx|engine|npz|h5|msgpack)", re.I)
COMPANIONS = re.compile(r".*(config|index|tokenizer|token|vocab|merges|template|spiece).*\.\w+")
SHARD = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")
MODEL_OPTION = re.compile(r"-m|--[\w-]*(model|model-path|weights|lora|mmproj)")
HUB_NAME = re.compile(r"([\w.-]+)/([\w.-]+)(:\w+)?")
WORD = re.compile(r"""[^\s"'=,;()\[\]]+""")
LAUNCHER_SUFFIXES = (*SCRIPT_SUFFIXES, ".yaml", ".yml", ".toml", ".ini")


def weight_digests(server: InferenceServer, listed: Sequence[str], root: Path) -> dict[str, str]:
    """Of the weights that the configuration lists, and of those that the server's command names."""
    command, folder = (server.command, root) if server.command else _listener(server, root)
    files = {file for name in listed for file in _files_below(root / Path(name).expanduser())}
    files |= {*_named_by(command, folder), *_weights_at(root / server.model)}
    return digests(files, root)


def tokenizer_digests(tokenizer: str, root: Path) -> dict[str, str]:
    return digests(
        filter(lambda file: COMPANIONS.fullmatch(file.name), _in(root / tokenizer)), root
    )


def digests(files: Iterable[Path], root: Path) -> dict[str, str]:
    """By path from the root where there is one, so that replicas with other roots agree."""
    return {
        str(file.relative_to(root) if file.is_relative_to(root) else file): file_digest(file)
        for file in sorted(files)
    }


def _listener(server: InferenceServer, root: Path) -> tuple[list[str], Path]:
    """The command and working folder of a server that runs already, if we may see them."""
    port = urlsplit(server.base_url).port or 80
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if (
                each.status == psutil.CONN_LISTEN
                and each.laddr
                and each.laddr.port == port
                and each.pid
            ):
                process = psutil.Process(each.pid)
                return process.cmdline(), Path(process.cwd())
    return [], root


def _named_by(command: Sequence[str], folder: Path) -> Iterator[Path]:
    """Not every file in a command counts: a server writes to its log while the plan must hold."""
    launchers = [folder / word for word in command if word.endswith(LAUNCHER_SUFFIXES)]
    texts = [file.read_text("utf-8", "replace") for file in launchers if os.path.isfile(file)]
    for words in (
        [part for word in command for part in word.split("=")],
        *map(WORD.findall, [*command, *texts]),
    ):
        for before, word in zip(["", *words], words, strict=False):
            path = folder / os.path.expanduser(os.path.expandvars(word))
            if MODEL_OPTION.fullmatch(before) and os.path.isfile(path):
                yield path
            for place in (path, *_hub_snapshots(word)):
                yield from _weights_at(place)


def _weights_at(path: Path) -> list[Path]:
    if WEIGHTS.fullmatch(path.name) and os.path.isfile(path):
        model = SHARD.sub(r"\1", path.name)
        return [file for file in _in(path.parent) if SHARD.sub(r"\1", file.name) == model]
    files = _in(path)
    weights = [file for file in files if WEIGHTS.fullmatch(file.name)]
    return weights and [*weights, *(file for file in files if COMPANIONS.fullmatch(file.name))]


def _hub_snapshots(word: str) -> list[Path]:
    """The revisions in Hugging Face's cache, which lies where its own library looks."""
    if not (name := HUB_NAME.fullmatch(word)):
        return []
    home = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    cache = Path(os.environ.get("HF_HUB_CACHE", home / "hub")).expanduser()
    return _entries(cache / f"models--{name[1]}--{name[2]}" / "snapshots")


def _files_below(path: Path) -> list[Path]:
    return [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]


def _in(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if os.path.isfile(entry)]


def _entries(folder: Path) -> list[Path]:
    """Most words of a command name no folder, and some are too long to."""
    try:
        return list(folder.iterdir())
    except (OSError, ValueError):
        return []
