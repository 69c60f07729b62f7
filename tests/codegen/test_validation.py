"""`stipula validate`"""

import json

import pytest
from click.testing import CliRunner

from stipula.cli import cli
from stipula.errors import InputError
from stipula.sources.loading import load
from stipula.validating.files import check_files
from tests.codegen.packages import obj
from tests.codegen.test_entrances import ORDER, SHOP


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, files, *options, encoding="utf-8"):
        (tmp_path / "source.json").write_text(json.dumps(source))
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode(encoding))
        result = CliRunner().invoke(cli, ["validate", "source.json", *files, *options])
        return result.exit_code, result.output.splitlines()

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_fault_has_its_file_line_and_pointer(validate, encoding):
    files = {
        "a.json": json.dumps({**ORDER, "lines": [{"sku": "A", "count": 0}]}, indent=1),
        "b.yaml": "orderId: no\r\nlines:\r\n  - sku: A\r\n  - count: 1\r\n",
        "c.JSONL": f"{json.dumps(ORDER)}\r\n\r\n{json.dumps({**ORDER, 'note': 1})}\r\n",
    }
    assert validate(SHOP, files, "--subject", "Order", encoding=encoding) == (
        1,
        [
            "a.json:6 (at /lines/0/count): Input is less than the minimum of 1",
            "b.yaml:4 (at /lines/1/sku): Field required",
            'c.JSONL:3 (at /note): Input is not of types "null", "string"',
            "4 values checked, 3 invalid",
        ],
    )


def test_formats_are_enforced_only_on_request(validate):
    arguments = {"type": "string", "format": "date"}, {"a.json": '"soon"'}
    assert validate(*arguments) == (0, ["1 value checked, 0 invalid"])
    assert validate(*arguments, "--formats", "assert")[0] == 1


def test_a_key_cannot_forge_a_line(validate):
    _, lines = validate(obj() | {"additionalProperties": False}, {"a.json": '{"\\n::x\\u001b": 1}'})
    assert lines[0] == "a.json:1 (at /\\n::x\\x1b): Extra inputs are not permitted"


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ([], 2, "name a subject with --subject; the source has get_user, ping"),
        (["--subject", "getuser"], 2, "there is no subject 'getuser'; the source has get_user"),
        (["--subject", "get_user"], 2, "--side must be input or output"),
        (["--subject", "get_user", "--side", "output"], 1, "(at /id): Field required"),
        (["--subject", "ping"], 0, "0 invalid"),
        (["--subject", "ping", "gone.json"], 2, "gone.json"),
    ],
)
def test_choosing_a_subject_and_a_side(validate, options, status, text):
    get_user = {"name": "get_user", "inputSchema": obj(), "outputSchema": obj(["id"])}
    found, lines = validate(
        [get_user, {"name": "ping", "inputSchema": obj()}], {"a.json": "{}"}, *options
    )
    assert (found, text in lines[0]) == (status, True), lines


def test_json_lines_are_judged_as_they_are_read(tmp_path):
    (tmp_path / "a.jsonl").write_text("1\n{broken\n")
    results = check_files(load({"type": "string"}), [tmp_path / "a.jsonl"])
    assert len(next(results)) == 1
    with pytest.raises(InputError, match=r"a\.jsonl:2"):
        next(results)
