"""Counts how Stipula and other OpenAPI differs agree with the labels of ../shared/data/openapi.

A peer that lists a change as not breaking gets `review`, which agrees with the most labels.
"""

import json
import lzma
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import stipula
from scripts.benchmark import shared_data
from scripts.npm_peers import installed
from stipula.documents.json_types import JsonObject

# These are the verdicts that agree with each label.
AGREEING = {
    "breaking": ("breaking",),
    "passes": ("compatible", "review"),
    "flagged": ("breaking", "undecided", "review"),
    "fails": ("breaking", "undecided"),
}
_CORPORA = ("hard.jsonl", "peers.jsonl", "twilio.jsonl.xz")
_FAULTS = ("Too lenient", "Too strict", "Error")
_SECONDS = 30
# Each leaves the numbers of breaking and of all changes in `counts`.
_SMART_DIFF = """
const {diffs} = peer.apiCompare(JSON.parse(texts[0]), JSON.parse(texts[1]));
const counts = [diffs.filter(diff => diff.type === "breaking").length, diffs.length];
"""
_OPENAPI_DIFF = """
const [sourceSpec, destinationSpec] = texts.map((content, index) => ({
    content, location: files[index], format: JSON.parse(content).swagger ? "swagger2" : "openapi3"
}));
const found = await peer.diffSpecs({sourceSpec, destinationSpec});
const others = found.nonBreakingDifferences.length + found.unclassifiedDifferences.length;
const counts = [Number(found.breakingDifferencesFound), others];
"""


def rows_of(path: Path) -> Iterator[JsonObject]:
    """Read a corpus in JSON Lines, which may be compressed."""
    content = path.read_bytes()
    if path.suffix == ".xz":
        content = lzma.decompress(content)
    for line in content.splitlines():
        yield json.loads(line)


def report_of(row: JsonObject) -> stipula.Report:
    if "old_files" not in row:
        return stipula.diff(row["old"], row["new"])
    with tempfile.TemporaryDirectory() as folder:
        return stipula.diff(*_write_versions(row, Path(folder)))


def _write_versions(row: JsonObject, folder: Path) -> tuple[Path, Path]:
    """Write each version into a folder of its own, with the files that it refers to."""
    for version in ("old", "new"):
        files = {"api.json": row[version], **row.get(f"{version}_files", {})}
        for name, data in files.items():
            path = folder / version / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(data), "utf-8")
    return folder / "old" / "api.json", folder / "new" / "api.json"


def broken_operations(report: stipula.Report) -> set[str]:
    breaks = (finding for finding in report.findings if finding.verdict == "breaking")
    return {name for finding in breaks for name in (finding.subject, *finding.affects)}


def _run_for_json(*command: str | Path) -> Any:
    done = subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS)
    return json.loads(done.stdout)


def _verdict(breaking: int, changes: int) -> str:
    if breaking:
        return "breaking"
    if changes:
        return "review"
    return "compatible"


def _oasdiff(old: Path, new: Path) -> str:
    """Run oasdiff with its options for what Stipula does by default. A warning is a break."""
    options = ("--flatten-params", "--case-insensitive-headers", "--format", "json")
    changes = _run_for_json("oasdiff", "changelog", old, new, *options)
    return _verdict(sum(change["level"] > 1 for change in changes), len(changes))


def _in_node(package: str, code: str) -> Callable[[Path, Path], str]:
    program = f"""(async () => {{
        const [folder, ...files] = process.argv.slice(1), peer = require(folder);
        const texts = files.map(file => require("fs").readFileSync(file, "utf8"));
        {code}
        console.log(JSON.stringify(counts));
    }})()"""

    def compare(old: Path, new: Path) -> str:
        breaking, changes = _run_for_json("node", "-e", program, installed(package), old, new)
        return _verdict(breaking, changes)

    return compare


_TOOLS: dict[str, Callable[[Path, Path], str]] = {
    "Stipula": lambda old, new: stipula.diff(old, new).verdict,
    "oasdiff": _oasdiff,
    "api-smart-diff 1.0.6": _in_node("api-smart-diff@1.0.6", _SMART_DIFF),
    "openapi-diff 0.24.1": _in_node("openapi-diff@0.24.1", _OPENAPI_DIFF),
}


def _read_label(row: JsonObject) -> str:
    if row.get("expected"):
        return str(row["expected"])
    # A real release is labelled only with the operations that it broke.
    if row["broken"]:
        return "breaking"
    return "passes"


def _outcome(says: Callable[[Path, Path], str], row: JsonObject) -> str:
    expected = _read_label(row)
    with tempfile.TemporaryDirectory() as folder:
        try:
            verdict = says(*_write_versions(row, Path(folder)))
        except (subprocess.SubprocessError, ValueError, stipula.StipulaError):
            return "Error"
    if verdict in AGREEING[expected]:
        return "agrees"
    if verdict in AGREEING["passes"]:
        return "Too lenient"
    return "Too strict"


def main() -> None:
    corpora = [list(rows_of(shared_data() / "openapi" / name)) for name in _CORPORA]
    titles = [f"{name}: {len(rows)}" for name, rows in zip(_CORPORA, corpora, strict=True)]
    print(f"| Tool | {' | '.join([*titles, *_FAULTS])} |\n|---{'|--:' * 6}|")
    for name, says in _TOOLS.items():
        if name == "oasdiff" and not shutil.which(name):  # its makers publish it in no registry
            print("oasdiff is not on PATH", file=sys.stderr)
            continue
        counts = [Counter(_outcome(says, row) for row in rows) for rows in corpora]
        total = sum(counts, Counter())
        cells = [count["agrees"] for count in counts]
        cells += [total[fault] for fault in _FAULTS]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
