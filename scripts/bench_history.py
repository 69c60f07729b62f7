"""Times `check` in a fresh clone of a project with a long history, against a short one."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import stipula
from scripts.benchmark import measure, peak_mib, print_ratio, shared_data
from scripts.openapi_agreement import rows_of
from stipula.documents.json_types import JsonObject
from stipula.sources.releases import write_release

STIPULA = (sys.executable, "-m", "stipula")
CONFIGURATION = 'changelog = "docs"\n[contracts.api]\nsource = "openapi.json"\nmodels = false\n'


def make_project(root: Path, document: JsonObject, releases: int) -> None:
    """Make a project in which each release, and then the source, adds one property."""
    document = json.loads(json.dumps(document))
    schemas = [one for one in document["components"]["schemas"].values() if "properties" in one]
    for number in range(releases):
        contract = stipula.load(document)
        write_release(
            root / "contracts/api/releases", contract, f"1.{number}.0", "2026-01-01", None
        )
        schemas[number]["properties"][f"added_{number}"] = {"type": "string"}
    (root / "openapi.json").write_text(json.dumps(document, indent=2))
    (root / "stipula.toml").write_text(CONFIGURATION)
    subprocess.run([*STIPULA, "regen"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(root / ".stipula")  # A clone has no cache, and `check` writes none.


def main() -> None:
    documents = [row["new"] for row in rows_of(shared_data() / "openapi" / "twilio.jsonl.xz")]
    largest = max(documents, key=lambda document: len(json.dumps(document)))
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for releases in (50, 5):
            root = Path(folder, str(releases))
            make_project(root, largest, releases)
            commands.append([*STIPULA, "check", "--project", str(root)])
        long, short = commands
        times = measure(
            lambda: subprocess.run(long, check=True, stdout=subprocess.DEVNULL),
            lambda: subprocess.run(short, check=True, stdout=subprocess.DEVNULL),
        )
        label = "check in a fresh clone, 50 releases / 5"
        print_ratio(f"{label}: time", times[0], times[1], at_most=1.5)
        print_ratio(f"{label}: memory", peak_mib(*long), peak_mib(*short), at_most=1.5, unit="MiB")


if __name__ == "__main__":
    main()
