"""Installs what `make test-live` lacks. Usage: python -m scripts.live [--all]"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from scripts.live.parts import AIPERF, LLAMA, MODEL, OTHER_CLIENTS, Part

HERE = Path(__file__).parent


def call(*argv: str | Path) -> None:
    subprocess.run(argv, check=True)


def pip_install(environment: Path, *arguments: str | Path) -> None:
    if not (environment / "bin" / "pip").exists():
        call(sys.executable, "-m", "venv", environment)
    call(environment / "bin" / "python", "-m", "pip", "install", "--quiet", *arguments)


def install_llama(folder: Path) -> None:
    if not shutil.which("micromamba"):
        sys.exit("llama.cpp comes from conda-forge: put micromamba on PATH and run this again.")
    channel = ("--override-channels", "--channel", "conda-forge")
    call("micromamba", "create", "--yes", "--prefix", folder, *channel, "llama.cpp=*=cpu*")


def install_model(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as tools:
        pip_install(Path(tools), "gguf", "huggingface-hub", "safetensors")
        call(Path(tools, "bin", "python"), HERE / "convert_model.py", folder)


def install_aiperf(folder: Path) -> None:
    pip_install(folder, "aiperf==0.13.0")


def install_other_clients(folder: Path) -> None:
    pip_install(folder, "--no-warn-conflicts", "-r", HERE / "client-dependencies.txt")
    pip_install(folder, "--no-deps", "-r", HERE / "clients.txt")


INSTALLERS: dict[Part, Callable[[Path], None]] = {
    LLAMA: install_llama,
    MODEL: install_model,
    AIPERF: install_aiperf,
    OTHER_CLIENTS: install_other_clients,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.live")
    parser.add_argument("--all", action="store_true", help="also the vLLM and SGLang clients")
    everything = parser.parse_args().all
    for part, install in INSTALLERS.items():
        if part.installed or (part is OTHER_CLIENTS and not everything):
            continue
        print(f"Installing {part.folder}", file=sys.stderr)
        shutil.rmtree(part.folder, ignore_errors=True)  # What an interrupted attempt left.
        try:
            install(part.folder)
        except subprocess.CalledProcessError as error:
            sys.exit(f"Could not install {part.name}: {error}")
        part.stamp.touch()


if __name__ == "__main__":
    main()
