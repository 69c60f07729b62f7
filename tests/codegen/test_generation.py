"""`stipula generate`, and packages of real contracts."""

import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from stipula.codegen.generation import generate
from stipula.errors import StipulaError
from stipula.sources.loading import load
from tests.codegen.packages import faults, obj, ref
from tests.codegen.test_entrances import ORDER, SHOP

# Refuses everything but the standard library, pydantic with its own needs, and jsonschema-rs.
ONLY_DEPENDENCIES = """
import sys
allowed = {"pydantic", "pydantic_core", "typing_extensions", "typing_inspection", "annotated_types"}
allowed |= {"jsonschema_rs", "shop", *sys.stdlib_module_names}
class Refuse:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in allowed and not name.startswith("_sysconfig"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Refuse())
"""


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


def test_a_package_is_the_same_anywhere_and_runs_without_stipula(stipula_cli, tmp_path):
    tools = [{"name": name, "inputSchema": obj(order=ref("Order")) | SHOP} for name in "ba"]
    for seed, place in enumerate(("one", "an öther/two")):
        (tmp_path / place).mkdir(parents=True)
        (tmp_path / place / "tools.json").write_text(json.dumps(tools))
        environment = {"PYTHONHASHSEED": str(seed), "LC_ALL": "C"}
        result = stipula_cli(
            "generate", f"{place}/tools.json", "-o", f"{place}/shop", env=environment
        )
        assert (result.returncode, result.stderr) == (0, "")
    assert contents(tmp_path / "one") == contents(tmp_path / "an öther/two")
    code = f"{ONLY_DEPENDENCIES}\nimport shop\nprint(shop.AInput(order={ORDER}).order.max_parcels)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "one") == b"3\n"


def test_a_defect_exits_2_and_leaves_the_old_package(stipula_cli, tmp_path):
    generate(SHOP, tmp_path / "shop")
    before = contents(tmp_path)
    (tmp_path / "bad.json").write_text('{"properties": {\n"a": {"$ref": "#/$defs/Gone"}}}')
    result = stipula_cli("generate", "bad.json", "-o", "shop")
    assert result.returncode == 2
    assert "bad.json:2" in result.stderr
    assert contents(tmp_path) == before


SLUG = obj(slug={"type": "string", "pattern": r"\A(?P<word>[-\w]+)\Z"})


def api_with(content):
    post = {"operationId": "add", "responses": {"200": {"description": "", "content": content}}}
    return {"openapi": "3.1.0", "info": {}, "paths": {"/tags": {"post": post}}}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (SLUG, "Model"),
        ([{"name": "add", "inputSchema": SLUG}], "AddInput"),
        (api_with({"application/json": {"schema": SLUG}}), "Add_Response200"),
    ],
)
def test_a_pattern_that_is_written_for_python_is_still_enforced(build, source, name):
    model = getattr(build(source, client=name != "Model"), name)
    assert model(slug="red-1").slug == "red-1"
    assert faults(model, slug="red-1\n") == [(("slug",), "pattern")]
    assert "stipula" not in json.dumps(model.model_json_schema())


def test_a_defect_in_an_openapi_document_costs_only_its_keyword(build):
    schema = obj(a={"type": "string", "pattern": "("}, b={"$ref": "#/nowhere"})
    model = build(api_with({"application/json": {"schema": schema}})).Add_Response200
    assert model(a="", b=[1]).model_dump() == {"a": "", "b": [1]}
    assert faults(model, a=1) == [(("a",), "type")]


def test_a_contract_may_have_no_type_at_all(build):
    package = build(api_with({"text/event-stream": {}}), client=True)
    assert callable(importlib.import_module(f"{package.__name__}.client").Client.add)


def test_regeneration_removes_its_own_leftovers_only(tmp_path):
    generate([{"name": "a", "inputSchema": obj(order=ref("Order")) | SHOP}], tmp_path)
    (tmp_path / "mine.py").write_text("")
    assert (tmp_path / "definitions.py").exists()
    generate(SHOP, tmp_path)
    assert {path.name for path in tmp_path.glob("*.py")} == {"__init__.py", "_schema.py", "mine.py"}


def test_an_unknown_way_with_formats_is_refused(tmp_path):
    with pytest.raises(StipulaError, match="'annotate' or 'assert'"):
        generate(SHOP, tmp_path, formats="strict")


def test_importing_codegen_loads_neither_the_class_generator_nor_pydantic():
    code = "import sys; from stipula.codegen import *; "
    code += "sys.exit('datamodel_code_generator' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def newest(paths):
    return max(paths, key=lambda path: [int(number) for number in re.findall(r"\d+", path.stem)])


def test_the_newest_of_every_server_and_bundle(build, shared_data):
    servers = [folder for folder in (shared_data / "servers").iterdir() if folder.is_dir()]
    sources = [newest(folder.glob("*.json")) for folder in servers]
    sources.append(newest((shared_data / "bundles").glob("mcp-*.json")))
    for source in sources:
        contract = load(source)
        package = build(contract)
        for subject in list(contract.subjects.values())[:20]:
            for side, schema in subject.schemas.items():
                accepted = not faults(package.adapter(subject.name, side).validate_json, "{}")
                assert accepted == jsonschema_rs.is_valid(schema.standalone(), {})


def test_qyl_is_typed_as_precisely_as_by_the_best_plain_options(build, shared_data):
    package = build(shared_data / "bundles" / "qyl-0.6.0.json")
    code = re.sub(r'(?s)""".*?"""', "", Path(package.__file__).read_text(encoding="utf-8"))
    assert len(re.findall(r"\bAny\b", code)) <= 20
    assertion = {"id": "a", "kind": "latency", "maxDurationMs": 5}
    built = package.adapter("Runner.Mcp.RunnerMcpTestAssertion").validate_python(assertion)
    assert built == package.RunnerMcpLatencyAssertion(id="a", kind="latency", max_duration_ms=5)
