"""Counts how Stipula's verdicts agree with the labelled OpenAPI pairs in ../shared/data/openapi."""

import json
import lzma
import tempfile
from collections.abc import Iterator
from pathlib import Path

import stipula
from stipula.documents.pointers import Json

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "openapi"

AGREEING = {
    "breaking": ("breaking",),
    "passes": ("compatible", "review"),
    "flagged": ("breaking", "undecided", "review"),
    "fails": ("breaking", "undecided"),
}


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
