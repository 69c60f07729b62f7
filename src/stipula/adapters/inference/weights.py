"""Finds the files that make up a server's model, so that a plan holds only while they do."""

# ruff: noqa: PTH111, PTH113 - unlike Path, os.path takes any word without raising
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from stipula.adapters.inference.programs import SCRIPT_SUFFIXES, digest_file
from stipula_models.inference.definitions import InferenceServer

WEIGHTS = re.compile(r".*\.(gguf|ggml|safetensors|bin|pth?|ckpt|onnx|engine|npz|h5|msgpack)", re.I)
COMPANIONS = re.compile(r".*(config|index|tokenizer|token|vocab|merges|template|spiece).*\.\w+")
SHARD = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")
MODEL_OPTION = re.compile(r"-m|--[\w-]*(model|model-path|weights|lora|mmproj)")
HUB_NAME = re.compile(r"([\w.-]+)/([\w.-]+)(:\w+)?")
WORD = re.compile(r"""[^\s"'=,;()\[\]]+""")
LAUNCHER_SUFFIXES = (*SCRIPT_SUFFIXES, ".yaml", ".yml", ".toml", ".ini")


class _Launch(NamedTuple):
    """The command that starts a server, and the folder from which its paths count."""

    command: Sequence[str]
    folder: Path


def hash_weights(server: InferenceServer, listed: Sequence[str], root: Path) -> dict[str, str]:
    """Hash the weights that the configuration lists, and those that the server's command names."""
    files: set[Path] = set()
    for name in listed:
        files.update(_list_files_below(root / Path(name).expanduser()))
    files.update(_find_named_weights(_find_launch(server, root)))
    files.update(_find_weights_at(root / server.model))
    return _hash_files(files, root)


def hash_tokenizer(tokenizer: str, root: Path) -> dict[str, str]:
    """Hash the files of a tokenizer, if it is a folder."""
    files = [file for file in _list_files(root / tokenizer) if COMPANIONS.fullmatch(file.name)]
    return _hash_files(files, root)


def _hash_files(files: Iterable[Path], root: Path) -> dict[str, str]:
    digests = {}
    for file in sorted(files):
        name = file
        # Replicas have the project under different roots, and must still agree on a plan.
        if file.is_relative_to(root):
            name = file.relative_to(root)
        digests[str(name)] = digest_file(file)
    return digests


def _find_launch(server: InferenceServer, root: Path) -> _Launch:
    """Find the command that starts the server.

    For one that runs already, that is the command of the process on its port, if we may see it.
    """
    if server.command:
        return _Launch(server.command, root)
    port = urlsplit(server.base_url).port or 80
    with suppress(psutil.Error):
        for connection in psutil.net_connections("tcp"):
            if connection.status != psutil.CONN_LISTEN or not connection.pid:
                continue
            if connection.laddr and connection.laddr.port == port:
                process = psutil.Process(connection.pid)
                return _Launch(process.cmdline(), Path(process.cwd()))
    return _Launch([], root)


def _find_named_weights(launch: _Launch) -> Iterator[Path]:
    """Yield the weight files that a command names.

    Its other files do not count, since a server writes to its log while the plan must hold.
    """
    for words in _list_phrases(launch):
        for before, word in pairwise(["", *words]):
            path = launch.folder / os.path.expanduser(os.path.expandvars(word))
            if MODEL_OPTION.fullmatch(before) and os.path.isfile(path):
                yield path
            yield from _find_weights_at(path)
            for snapshot in _list_hub_snapshots(word):
                yield from _find_weights_at(snapshot)


def _list_phrases(launch: _Launch) -> Iterator[list[str]]:
    """Yield each run of words in which a model may be named."""
    arguments = []
    for argument in launch.command:
        arguments += argument.split("=")
    yield arguments
    for argument in launch.command:
        # An argument may be a whole line for a shell, or may name a script or a configuration.
        yield WORD.findall(argument)
        file = launch.folder / argument
        if argument.endswith(LAUNCHER_SUFFIXES) and os.path.isfile(file):
            yield WORD.findall(file.read_text("utf-8", "replace"))


def _find_weights_at(path: Path) -> list[Path]:
    """Return a weight file with its other shards, or the files of a model's folder."""
    if WEIGHTS.fullmatch(path.name) and os.path.isfile(path):
        model = _drop_shard_number(path)
        return [file for file in _list_files(path.parent) if _drop_shard_number(file) == model]
    files = _list_files(path)
    weights = [file for file in files if WEIGHTS.fullmatch(file.name)]
    if not weights:
        return []
    companions = [file for file in files if COMPANIONS.fullmatch(file.name)]
    return weights + companions


def _drop_shard_number(file: Path) -> str:
    return SHARD.sub(r"\1", file.name)


def _list_hub_snapshots(word: str) -> list[Path]:
    """Return the revisions of a model in Hugging Face's cache, if the word is a model's name."""
    name = HUB_NAME.fullmatch(word)
    if name is None:
        return []
    home = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    cache = Path(os.environ.get("HF_HUB_CACHE", home / "hub")).expanduser()
    return _list_entries(cache / f"models--{name[1]}--{name[2]}" / "snapshots")


def _list_files_below(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in path.rglob("*") if file.is_file()]


def _list_files(folder: Path) -> list[Path]:
    return [entry for entry in _list_entries(folder) if os.path.isfile(entry)]


def _list_entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (OSError, ValueError):
        return []  # Most words of a command name no folder, and some are too long to name one.
