"""Writes every format from one check, so that the GitHub Action starts servers only once."""

import json
import os
import sys
from pathlib import Path

from stipula.render.formats import render

SUFFIXES = {"markdown": "md", "sarif": "sarif", "junit": "xml", "html": "html"}


def publish(folder: Path, fail_on: str) -> None:
    report = json.loads((folder / "report.json").read_bytes())
    for name, suffix in SUFFIXES.items():
        text = render(report, name, fail_on=fail_on)
        (folder / f"report.{suffix}").write_text(text, encoding="utf-8")
    sys.stdout.write(render(report, "github", fail_on=fail_on))
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write(f"verdict={report['verdict']}\nbump={report['bump']}\nreports={folder}\n")


if __name__ == "__main__":
    publish(Path(sys.argv[1]), sys.argv[2].lower())
