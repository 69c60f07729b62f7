"""One run of the compiler, on a scratch copy of the sources."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json
from stipula.errors import InputError, Location
from stipula.sources.typespec.sources import Sources
from stipula.sources.typespec.toolchain import (
    COMPILER,
    PACKAGE_DATA,
    pinned_modules,
    run_program,
)

_MOST_ERRORS_SHOWN = 10
_MISSING_PACKAGE = (
    "A library must be in the project's own node_modules, with the compiler: run `npm install`"
)


@dataclass(frozen=True)
class Compilation:
    """What `compile.mjs` replied. Its paths lead into the scratch copy."""

    sources: Sources
    scratch: Path
    reply: Json

    def original(self, path: str) -> Path:
        copy, tree = Path(path), self.scratch / "tree"
        if not copy.is_relative_to(tree):
            return copy
        return Path(self.sources.entry.anchor, copy.relative_to(tree))

    def location(self, spot: Json = None) -> Location:
        """Where the user wrote `spot`; without one, the entry point."""
        name = self.sources.files.name
        if spot is None:
            return Location(name(self.sources.entry))
        return Location(name(self.original(spot["file"])), spot["line"], spot["column"])

    def outputs(self, emitter: str) -> list[tuple[str, Json]]:
        """The name and content of each file that an emitter wrote."""
        written = ((Path(output["path"]), output["text"]) for output in self.reply["outputs"])
        return [
            (path.name.removesuffix("json").strip("."), parse_json(text, self.location().file).data)
            for path, text in written
            if path.is_relative_to(self.scratch / emitter)
        ]

    def linked_files(self) -> list[Path]:
        """Files that were read through `node_modules` but live outside it, as in a workspace."""
        paths = (Path(path) for path in self.reply["read"])
        return sorted(
            path
            for path in paths
            if path.is_file() and "node_modules" not in path.parts  # the copy is gone by now
        )


def compile_sources(sources: Sources) -> Compilation:
    entry = Location(sources.files.name(sources.entry))
    with tempfile.TemporaryDirectory(prefix="stipula-typespec-") as folder:
        scratch = Path(folder).resolve()
        for path, text in sources.texts.items():
            copy = _copy_of(path, scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())
        links = _links(sources, scratch, entry)
        request = {
            "entry": _copy_of(sources.entry, scratch).as_posix(),
            "links": {str(link): str(target) for link, target in links.items()},
            "compiler": str(_find_compiler(links)),
            "scratch": scratch.as_posix(),
            "reply": str(scratch / "reply.json"),
        }
        script = str(PACKAGE_DATA / "compile.mjs")
        run_program(["node", script], scratch, entry, json.dumps(request))
        reply = json.loads((scratch / "reply.json").read_bytes())
    compilation = Compilation(sources, scratch, reply)
    if reply["errors"]:
        raise _compiler_error(compilation)
    return compilation


def _copy_of(path: Path, scratch: Path) -> Path:
    return scratch / "tree" / path.relative_to(path.anchor)


def _links(sources: Sources, scratch: Path, source: Location) -> dict[Path, Path]:
    """Give the copy each `node_modules` that the originals see, the entry point's first."""
    parents = dict.fromkeys(
        each for path in (sources.entry, *sources.texts) for each in path.parents
    )
    folders = (parent / "node_modules" for parent in parents)
    links = {_copy_of(folder, scratch): folder for folder in folders if folder.is_dir()}
    if _find_compiler(links) is None:
        links[scratch / "node_modules"] = pinned_modules(source)
    return links


def _find_compiler(links: dict[Path, Path]) -> Path | None:
    candidates = (modules / COMPILER for modules in links.values())
    return next((path for path in candidates if path.is_dir()), None)


def _compiler_error(compilation: Compilation) -> InputError:
    errors = compilation.reply["errors"]
    first, *others = (
        InputError(compilation.location(error["spot"]), f"{error['message']} [{error['code']}]")
        for error in errors[:_MOST_ERRORS_SHOWN]
    )
    lines = [first.reason, *map(str, others)]
    if len(errors) > _MOST_ERRORS_SHOWN:
        lines.append(f"and {len(errors) - _MOST_ERRORS_SHOWN} more errors")
    if any(
        error["code"] == "import-not-found" and '".' not in error["message"] for error in errors
    ):
        lines.append(_MISSING_PACKAGE)
    reason = "\n".join(lines).replace((compilation.scratch / "tree").as_posix(), "")
    return InputError(first.location, reason)
