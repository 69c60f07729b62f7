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

import stipula
from scripts.benchmark import shared_data
from scripts.npm_peers import installed
from stipula.documents.pointers import Json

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


def rows_of(path: Path) -> Iterator[Json]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def report_of(row: Json) -> stipula.Report:
    if "old_files" not in row:
        return stipula.diff(row["old"], row["new"])
    with tempfile.TemporaryDirectory() as folder:
        return stipula.diff(*written(row, Path(folder)))


def written(row: Json, folder: Path) -> tuple[Path, Path]:
    """Each version in a folder of its own, with the files that it refers to."""
    for version in ("old", "new"):
        for name, data in {"api.json": row[version], **row.get(f"{version}_files", {})}.items():
            (path := folder / version / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(data), "utf-8")
    return folder / "old" / "api.json", folder / "new" / "api.json"


def broken_operations(report: stipula.Report) -> set[str]:
    breaks = (finding for finding in report.findings if finding.verdict == "breaking")
    return {name for finding in breaks for name in (finding.subject, *finding.affects)}


def _output(*command: str | Path) -> Json:
    done = subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS)
    return json.loads(done.stdout)


def _verdict(breaking: int, changes: int) -> str:
    return "breaking" if breaking else "review" if changes else "compatible"


def _oasdiff(old: Path, new: Path) -> str:
    """With its options for what Stipula does by default. A warning counts as a break."""
    options = ("--flatten-params", "--case-insensitive-headers", "--format", "json")
    changes = _output("oasdiff", "changelog", old, new, *options)
    return _verdict(sum(change["level"] > 1 for change in changes), len(changes))


def _in_node(package: str, code: str) -> Callable[[Path, Path], str]:
    program = f"""(async () => {{
        const [folder, ...files] = process.argv.slice(1), peer = require(folder);
        const texts = files.map(file => require("fs").readFileSync(file, "utf8"));
        {code}
        console.log(JSON.stringify(counts));
    }})()"""
    return lambda old, new: _verdict(*_output("node", "-e", program, installed(package), old, new))


_TOOLS: dict[str, Callable[[Path, Path], str]] = {
    "Stipula": lambda old, new: stipula.diff(old, new).verdict,
    "oasdiff": _oasdiff,
    "api-smart-diff 1.0.6": _in_node("api-smart-diff@1.0.6", _SMART_DIFF),
    "openapi-diff 0.24.1": _in_node("openapi-diff@0.24.1", _OPENAPI_DIFF),
}


def _outcome(says: Callable[[Path, Path], str], row: Json) -> str:
    expected = row.get("expected") or ("breaking" if row["broken"] else "passes")
    with tempfile.TemporaryDirectory() as folder:
        try:
            verdict = says(*written(row, Path(folder)))
        except (subprocess.SubprocessError, ValueError, stipula.StipulaError):
            return "Error"
    if verdict in AGREEING[expected]:
        return "agrees"
    return "Too lenient" if verdict in AGREEING["passes"] else "Too strict"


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
        cells = [
            *(one["agrees"] for one in counts),
            *map(total.__getitem__, _FAULTS),
        ]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
