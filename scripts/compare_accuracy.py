"""Prints how often Stipula and its peers decide rightly whether one schema is within another.

The peers are not dependencies. Those that are installed are measured. They need Python 3.12:
pip install subschema jsoncompat jsonsubschema
"""

import json
import signal
import sys
from collections import Counter
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeAlias

import jsonschema_rs

import stipula
from scripts.benchmark import shared_data
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import read_json_lines

_COLUMNS = ("Right", "Wrongly compatible", "Wrongly breaking", "Undecided", "Error")
_SECONDS = 10

_Schema: TypeAlias = JsonObject | bool
# It says whether the first schema is within the second, or gives None if it cannot decide.
_Decider: TypeAlias = Callable[[_Schema, _Schema], bool | None]


class Case(NamedTuple):
    id: str
    narrow: _Schema
    wide: _Schema
    is_subset: bool


def labelled_directions(path: Path) -> list[Case]:
    """Read a corpus of pairs. Each pair gives a case for each direction that has a label."""
    cases = []
    for document in read_json_lines(path):
        row = document.data
        for narrow, wide in (("old", "new"), ("new", "old")):
            is_subset = row[f"{narrow}_subset_{wide}"]
            if is_subset is not None:
                cases.append(Case(row["id"], row[narrow], row[wide], is_subset))
    return cases


def stipula_says(narrow: _Schema, wide: _Schema) -> bool | None:
    # As a tool's input, so that a schema with nothing but definitions is not taken for a bundle.
    old = [{"name": "pair", "inputSchema": narrow}]
    new = [{"name": "pair", "inputSchema": wide}]
    verdict = stipula.diff(old, new, strict=True).verdict
    if verdict == "undecided":
        return None
    return verdict != "breaking"


def _jsonschema_rs(narrow: _Schema, wide: _Schema) -> bool | None:
    canonical = [jsonschema_rs.canonicalize(schema, offline=True) for schema in (narrow, wide)]
    return {"yes": True, "no": False}.get(canonical[1].covers(canonical[0]).value)


def _subschema(narrow: _Schema, wide: _Schema) -> bool | None:
    peer = import_module("subschema")
    try:
        return bool(peer.is_subschema(narrow, wide))
    except peer.UnsupportedProofError:
        return None


def _jsoncompat(narrow: _Schema, wide: _Schema) -> bool | None:
    analyze = import_module("jsoncompat").analyze_compat
    status = analyze(json.dumps(narrow), json.dumps(wide), "deserializer")["status"]
    return {"compatible": True, "incompatible": False}.get(status)


def _jsonsubschema(narrow: _Schema, wide: _Schema) -> bool:
    return bool(import_module("jsonsubschema").isSubschema(narrow, wide))


_TOOLS: dict[str, _Decider] = {
    "stipula": stipula_says,
    "jsonschema-rs": _jsonschema_rs,
    "subschema": _subschema,
    "jsoncompat": _jsoncompat,
    "jsonsubschema": _jsonsubschema,
}


def _give_up(*_: object) -> NoReturn:
    raise TimeoutError


def _outcome(says: _Decider, case: Case) -> str:
    signal.alarm(_SECONDS)
    try:
        # Each tool gets its own copy, in case it edits the schemas.
        answer = says(*json.loads(json.dumps([case.narrow, case.wide])))
    except (Exception, SystemExit):
        return "Error"
    finally:
        signal.alarm(0)
    if answer is None:
        return "Undecided"
    if answer == case.is_subset:
        return "Right"
    if answer:
        return "Wrongly compatible"
    return "Wrongly breaking"


def main() -> None:
    signal.signal(signal.SIGALRM, _give_up)
    for corpus in sys.argv[1:] or ["peers"]:
        cases = labelled_directions(shared_data() / "pairs" / f"{corpus}.jsonl")
        print(f"\n{corpus}.jsonl: {len(cases):,} labelled directions\n")
        print(f"| Tool | {' | '.join(_COLUMNS)} |\n|---{'|--:' * len(_COLUMNS)}|")
        for name, says in _TOOLS.items():
            try:
                version = metadata.version(name)
            except metadata.PackageNotFoundError:
                print(f"{name} is not installed", file=sys.stderr)
                continue
            counts = Counter(_outcome(says, case) for case in cases)
            print(f"| {name} {version} | {' | '.join(f'{counts[c]:,}' for c in _COLUMNS)} |")


if __name__ == "__main__":
    main()
