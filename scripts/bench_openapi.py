"""Two versions of GitHub's description, compared by whole processes, from JSON and from YAML."""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml

from scripts.benchmark import measure, peak_mib, print_ratio
from scripts.npm_peers import github_description, installed

_VERSIONS = ("23.0.0", "24.0.0")
_ROUNDS = 2
_TARGETS = {("oasdiff", "JSON"): 0.3}
_MOST_MIB = 3 * 1024
_IN_NODE = """
const [folder, yamlFolder, ...files] = process.argv.slice(1), peer = require(folder);
const parse = files[0].endsWith(".json") ? JSON.parse : require(yamlFolder).load;
const [before, after] = files.map(file => parse(require("fs").readFileSync(file, "utf8")));
"""
_NODE_PEERS = {
    "api-smart-diff@1.0.6": "console.log(peer.apiCompare(before, after).diffs.length)",
    # It lists what differs, and does not say what breaks.
    "openapi-schema-diff@0.0.1": "console.log(peer(before, after).changedRoutes.length)",
}


def _run(command: list[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True)
    assert done.stdout and done.returncode in (0, 1), command


def _commands() -> dict[str, list[str | Path]]:
    """Each takes the two files after these words."""
    parser = installed("js-yaml@4.1.0")
    commands: dict[str, list[str | Path]] = {"Stipula": [sys.executable, "-m", "stipula", "diff"]}
    for package, code in _NODE_PEERS.items():
        commands[package] = ["node", "-e", _IN_NODE + code, installed(package), parser]
    if shutil.which("oasdiff"):  # its makers publish it in no registry
        commands["oasdiff"] = ["oasdiff", "breaking"]
    return commands


def _as_yaml(path: Path, output: Path) -> Path:
    with output.open("w", encoding="utf-8") as file:
        yaml.dump(json.loads(path.read_bytes()), file, Dumper=yaml.CSafeDumper, sort_keys=False)
    return output


def main() -> None:
    as_json = [github_description(version) for version in _VERSIONS]
    commands = _commands()
    with tempfile.TemporaryDirectory() as folder:
        as_yaml = [_as_yaml(path, Path(folder, f"{n}.yaml")) for n, path in enumerate(as_json)]
        for spelling, files in (("JSON", as_json), ("YAML", as_yaml)):
            runs = {name: [*command, *files] for name, command in commands.items()}
            times = measure(*(partial(_run, run) for run in runs.values()), rounds=_ROUNDS)
            seconds = dict(zip(runs, times, strict=True))
            ours = seconds.pop("Stipula")
            for name, peer in seconds.items():
                label = (
                    f"GitHub from {spelling} / {name}, which takes {peak_mib(*runs[name]):.0f} MiB"
                )
                print_ratio(label, ours, peer, at_most=_TARGETS.get((name, spelling), 1))
            peak = peak_mib(*runs["Stipula"])
            print_ratio("  our memory / 3 GiB", peak, _MOST_MIB, at_most=1, unit="MiB")


if __name__ == "__main__":
    main()
