"""Times whole commands, as users wait for them, such as a `regen` with nothing to do."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.benchmark import measure, print_ratio

USUAL_SCHEMAS = 40


def make_schema(index: int) -> dict[str, object]:
    properties: dict[str, object] = {
        f"field{index}x{n}": {"type": "string", "maxLength": 10 + n, "description": f"Field {n}."}
        for n in range(10)
    }
    properties["state"] = {"enum": [f"open{index}", "closed"]}
    properties["parent"] = {"$ref": f"type{index // 2}.json"}
    return {"type": "object", "properties": properties, "required": ["state"]}


def compare_regens(root: Path, count: int) -> None:
    def stipula(*arguments: str) -> None:
        command = [sys.executable, "-m", "stipula", *arguments]
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)

    def regenerate_fully() -> None:
        for folder in ("generated", "docs", ".stipula"):
            shutil.rmtree(root / folder)
        stipula("regen")

    (root / "schemas").mkdir()
    for index in range(count):
        (root / f"schemas/type{index}.json").write_text(json.dumps(make_schema(index), indent=2))
    stipula("init")
    (root / "schemas/type1.json").write_text(json.dumps(make_schema(1) | {"required": []}))
    full_time, idle_time = measure(regenerate_fully, lambda: stipula("regen"), rounds=3)
    label = f"regen, {count} schemas: nothing to do / full"
    print_ratio(label, idle_time, full_time, at_most=0.2)


def main() -> None:
    for count in (USUAL_SCHEMAS, USUAL_SCHEMAS * 10):
        with tempfile.TemporaryDirectory() as folder:
            compare_regens(Path(folder), count)


if __name__ == "__main__":
    main()
