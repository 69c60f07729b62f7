"""Generated packages: alone, or side by side under a root that holds the runtime once."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from stipula.codegen.python_patterns import is_python_pattern
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract
from stipula.documents.outputs import sync_folders
from stipula.errors import StipulaError
from stipula.sources.loading import OverlaySource, Source, load
from stipula.stack import stack_safe

Formats = Literal["annotate", "assert"]
TypeMode = Literal["json", "native"]


def generate(
    source: Source,
    output: str | os.PathLike[str],
    *,
    formats: Formats = "annotate",
    types: TypeMode = "json",
    client: bool = False,
    service: bool = False,
    overlays: Sequence[OverlaySource] = (),
) -> None:
    """Make the folder `output` an importable package of models for `source`.

    With `formats="assert"`, the models also enforce `format`. With `types="native"`, dates, times,
    durations, UUIDs, decimals and named enums get their Python types. With `client=True`, the
    module `client` has a method for each tool or operation, and with `service=True`, the module
    `service` has an abstract class to serve them. Files of an earlier run that are no longer
    needed are removed; no other file is ever changed. Raises `StipulaError` for a defect, except
    in an OpenAPI document, where only the defective keyword is left unchecked.

    For example, this writes a package that holds the class `Point`:

        generate({"title": "Point", "properties": {"x": {"type": "number"}}}, "shapes")
    """
    contract = load(source, overlays=overlays)
    files = contract_files(contract, formats=formats, types=types, client=client, service=service)
    sync_folders({Path(output): root_files() | files})


def root_files() -> dict[str, str]:
    """Return the files that make a folder of generated packages importable and typed."""
    return {"__init__.py": '"""Models: one package for each contract."""\n', "py.typed": ""}


@stack_safe
def contract_files(
    contract: Contract,
    package: str = "",
    *,
    formats: Formats = "annotate",
    types: TypeMode = "json",
    client: bool = False,
    service: bool = False,
    credit: str | None = None,
) -> dict[str, str]:
    """Return the files of a contract's package and of its runtime, by their paths in a models root.

    `package` is the package's folder in that root. If it is empty, the package is the root itself.
    """
    if formats not in get_args(Formats):
        raise StipulaError(f"formats must be 'annotate' or 'assert', not {formats!r}")
    if types not in get_args(TypeMode):
        raise StipulaError(f"types must be 'json' or 'native', not {types!r}")
    require_generable(contract)
    from stipula.codegen.package import package_files  # the class generator is slow to import

    return package_files(
        contract,
        package,
        formats=formats,
        types=types,
        client=client,
        service=service,
        credit=credit,
    )


def require_generable(contract: Contract) -> None:
    """Raise the first defect for which no package can be made.

    An OpenAPI document may have any, and its models then leave out the defective keywords. Other
    contracts may have only patterns that are written for Python, since those are still enforced.
    """
    has_tools = any(subject.kind is TOOL for subject in contract.subjects.values())
    if contract.tolerates_defects and not has_tools:
        return
    for defect in contract.defects:
        if not is_python_pattern(defect):
            raise defect.error()
