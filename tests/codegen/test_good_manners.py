"""Generated code uses public interfaces, declares its imports and leaves its host as it was."""

import ast
import gc
import os
import subprocess
import sys
from importlib.metadata import packages_distributions, version

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import BaseModel

from scripts.oldest_requirements import list_oldest
from stipula.codegen.generation import contract_files, generate
from stipula.sources.loading import load
from tests.codegen.test_entrances import ORDER, SHOP

USE = f"""
import gc, logging, os, sys, threading, warnings, decimal
import jsonschema_rs, pydantic
pydantic.create_model("Warm", a=int)
def state():
    return repr([
        sys.getrecursionlimit(), sys.get_int_max_str_digits(), gc.isenabled(), gc.get_threshold(),
        warnings.filters, sys.path, sys.meta_path, os.getcwd(), dict(os.environ),
        logging.root.handlers, threading.active_count(), decimal.getcontext(),
    ])
before = state()
import shop
shop.Order.model_validate_json(shop.Order(**{ORDER}).model_dump_json()).model_json_schema()
assert state() == before
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manners") / "shop"
    generate(SHOP, folder)
    return folder


@pytest.fixture(scope="module")
def nodes(folder):
    return read_nodes(folder)


def read_nodes(folder):
    trees = [ast.parse(path.read_text("utf-8")) for path in folder.rglob("*.py")]
    return [node for tree in trees for node in ast.walk(tree)]


def imported(nodes):
    """Each dotted name that is imported from outside the package."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_only_public_interfaces_are_used(nodes):
    assert [name for name in imported(nodes) if "._" in name] == []
    assert [x.arg for x in nodes if isinstance(x, ast.keyword) and (x.arg or "a")[0] == "_"] == []
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    names = {node.attr for node in attributes}
    private = {name for name in names - own if name[0] == "_" and not name.endswith("__")}
    assert private <= {"_replace"}  # of a named tuple
    names |= {x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)}
    special = {name for name in names if name.startswith("__pydantic_")}
    documented = {name for name in special if f"{name}:" in BaseModel.__doc__}
    assert documented
    assert special - documented <= {"__pydantic_init_subclass__", "__pydantic_on_complete__"}


@pytest.mark.parametrize("part", ["models", "client", "service"])
@pytest.mark.parametrize("source", ["examples/todo/openapi.yaml", "contracts/gpu/tools.yaml"])
def test_requirements_name_every_import_from_its_oldest_tested_release(
    repository, tmp_path, source, part
):
    folder = tmp_path / "made"
    source = repository / source
    generate(source, folder, client=part == "client", service=part == "service")
    lines = (folder / "requirements.txt").read_text().splitlines()
    required = [Requirement(line) for line in lines if not line.startswith("#")]
    modules = {name.partition(".")[0] for name in imported(read_nodes(folder))}
    modules -= sys.stdlib_module_names
    if part == "service":
        modules.discard("httpx2")  # Only an annotation names it.
    distributions = packages_distributions()
    assert {canonicalize_name(distributions[x][0]) for x in modules} == {x.name for x in required}
    oldest = list_oldest(repository / "pyproject.toml")
    for requirement in required:
        lowest = next(bound for bound in requirement.specifier if bound.operator == ">=")
        assert f"{requirement.name}=={lowest.version}" in oldest
        operators = {bound.operator for bound in requirement.specifier}
        assert operators == ({">=", "<"} if requirement.name == "pydantic" else {">="})
        assert version(requirement.name) in requirement.specifier


def test_a_package_leaves_its_host_as_it_was(folder):
    subprocess.run([sys.executable, "-c", USE], cwd=folder.parent, check=True)


def test_generating_changes_nothing_of_the_process_even_for_a_moment(monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("this changes the whole process")

    contract = load(SHOP)
    with monkeypatch.context() as patch:
        for owner, names in (
            (gc, ["disable", "freeze", "set_threshold"]),
            (os, ["chdir"]),
            (sys, ["setrecursionlimit"]),
        ):
            for name in names:
                patch.setattr(owner, name, refuse)
        files = contract_files(contract)
    assert "class Order(" in files["__init__.py"]
