"""Generated packages: alone, or side by side under a root that holds the runtime once."""

import os
from pathlib import Path
from typing import Literal, get_args

from stipula.contract.model import Contract
from stipula.documents.outputs import sync_folders
from stipula.documents.stack import stack_safe
from stipula.errors import StipulaError
from stipula.schema import explaining
from stipula.sources.loading import Source, load

Formats = Literal["annotate", "assert"]

_RUNTIME = "_runtime"
_COPIED = {
    _RUNTIME: Path(__file__).with_name("runtime"),
    f"{_RUNTIME}/explaining": Path(explaining.__file__).parent,
}
_NOQA = "# ruff: noqa: E501, I001, RUF100\n"  # each project has its own line length


def generate(
    source: Source, output: str | os.PathLike[str], *, formats: Formats = "annotate"
) -> None:
    """Make the folder `output` an importable package of models for `source`.

    With `formats="assert"`, the models also enforce `format`. Files of an earlier run that are no
    longer needed are removed; no other file is ever changed. Raises `StipulaError` for a defect.

    For example, this writes a package that holds the class `Point`:

        generate({"title": "Point", "properties": {"x": {"type": "number"}}}, "shapes")
    """
    files = _package(load(source), formats, None, f".{_RUNTIME}")
    sync_folders({Path(output): root_files() | files})


def root_files() -> dict[str, str]:
    """The files of a models root, by relative path."""
    files = {"__init__.py": '"""Models: one package for each contract."""\n', "py.typed": ""}
    for copy, folder in _COPIED.items():
        for path in sorted(folder.glob("*.py")):
            code = path.read_text("utf-8").replace(
                f"from {explaining.__name__}", "from .explaining"
            )
            files[f"{copy}/{path.name}"] = _NOQA + code
    return files


def contract_files(
    contract: Contract, *, formats: Formats = "annotate", credit: str | None = None
) -> dict[str, str]:
    """The files of one package directly below a models root, by their path in that package."""
    return _package(contract, formats, credit, f"..{_RUNTIME}")


@stack_safe
def _package(contract: Contract, formats: str, credit: str | None, runtime: str) -> dict[str, str]:
    if formats not in get_args(Formats):
        raise StipulaError(f"formats must be 'annotate' or 'assert', not {formats!r}")
    contract.require_sound()
    from stipula.codegen.package import package_files  # the class generator is slow to import

    return package_files(contract, formats=formats, credit=credit, runtime=runtime)
