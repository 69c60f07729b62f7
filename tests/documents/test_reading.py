import json

import pytest

from stipula.documents import limits, toml_parser
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import value_at
from stipula.documents.reading import adopt_value, read_document, read_json_lines
from stipula.documents.toml_parser import read_toml
from stipula.errors import InputError

VALUE = {"title": "Größe 寸法 😀", "enum": [1, 0.01, 2**70, None, True], "a/b": {"~": []}}
TEXTS = {
    "value.json": json.dumps(VALUE, indent=2, ensure_ascii=False),
    "value.YML": f"title: Größe 寸法 😀\nenum: [1, 0.01, {2**70}, ~, true]\na/b:\n  '~': []\n",
}


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_document(tmp_path / name)


def refusal(tmp_path, name, text):
    with pytest.raises(InputError) as caught:
        read(tmp_path, name, text)
    assert caught.value.location.file.endswith(name)
    return caught.value


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them(tmp_path, name, newline, encoding):
    path = tmp_path / "a földer" / name
    path.parent.mkdir()
    path.write_bytes(TEXTS[name].replace("\n", newline).encode(encoding))
    assert same_json(read_document(path).data, VALUE)


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "a.json").write_bytes('{\n"title": "Größe"}'.encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.json:2: is not UTF-8"):
        read_document(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ('{\n  // why\n  "a": 1}', 2, 3, "no comments"),
        ('{"a": 1 /* why */}', 1, 9, "no comments"),
        ('{"a": [1,\n 2,\n]}', 2, 3, "trailing comma"),
        ('{"a": 1,\n}', 1, 8, "trailing comma"),
        ("{'a': 1}", 1, 2, "double quotes"),
        ('{"a": {"b": 1,\n "b": 2}}', 2, 2, "duplicate key 'b'"),
        ('[{"b": 1, "b": 2}, oops', 1, 20, "invalid JSON"),
        ('{"NaN": "NaN",\n "b": NaN}', 2, 7, "NaN is not a JSON number"),
        ("[1e999]", 1, 2, "too large"),
        (f"[{'9' * 5000}]", 1, 2, "too many digits"),
        ('["\\ud83d\\ude00", "\\ud83d"]', 1, 18, "surrogate"),
        ("{}\n{}", 2, 1, "more text follows"),
        (" \n", 1, 1, "empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_faults_have_a_place_and_a_cause(tmp_path, text, line, column, cause):
    error = refusal(tmp_path, "a.json", text)
    assert (error.location.line, error.location.column) == (line, column)
    assert cause in error.reason


def test_yaml_follows_the_core_schema_of_1_2(tmp_path):
    text = "[on, no, 1:30, 2026-01-01, 1_000, =, 010, 0o10, 0x1F, 1e3, '1', !!str 2, NULL]"
    strings = ["on", "no", "1:30", "2026-01-01", "1_000", "="]
    assert read(tmp_path, "a.yaml", text).data == [*strings, 10, 8, 31, 1000.0, "1", "2", None]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: |\n  \tx\n", "\tx\n"),
        ("a: >-\n  \t\n  x", "\t\nx"),
        ('a: "\\ud83d\\ude00 \\/"', "😀 /"),
        ("b: &pets.v1 1\na: *pets.v1", 1),
        ("a: [:x, http://x/?y]", [":x", "http://x/?y"]),
        ("a: |\n  x\u2028y\x85z\n", "x\u2028y\x85z\n"),
        ('a: {"\x80\u2029": "\x7f \u2028 y"}', {"\x80\u2029": "\x7f \u2028 y"}),
        ("a: 1\t# why\n", 1),
        ("%YAML 1.2\n---\na: yes", "yes"),
        ("&k 0x10: 1\na: {*k : *k, !!str 010: 2, 1.0: 3}", {"0x10": 16, "010": 2, "1.0": 3}),
    ],
)
def test_valid_yaml_that_one_parser_or_the_other_stumbles_over(tmp_path, text, value):
    assert read(tmp_path, "a.yaml", text).data["a"] == value


def test_yaml_may_be_as_large_as_a_real_api(tmp_path):
    text = "".join(f"k{n}: {'word ' * 2000}\n" for n in range(1000)) + "last: 2026-01-01"
    document = read(tmp_path, "a.yaml", text)
    assert len(text) > 8 * 2**20
    assert (document.data["last"], document.line("/last")) == ("2026-01-01", 1001)


def test_lines_lead_through_aliases_and_merges_to_where_a_value_is_written(tmp_path):
    document = read(tmp_path, "a.yaml", "a: &a\n  x: \u2028\n  y: 2\nb:\n  <<: *a\nc: *a")
    assert [document.line(pointer) for pointer in ("/b", "/b/y", "/c", "/c/x")] == [4, 3, 6, 2]


def test_brackets_in_strings_are_no_nesting(tmp_path):
    value = ["\\", '"[' * 200, "\\\\", "{" * 200, {"": ""}]
    assert read(tmp_path, "a.json", json.dumps(value)).data == value
    hidden = json.dumps(["\\", "]" * 200, "HERE"]).replace('"HERE"', "[" * 200 + "]" * 200)
    assert "limit of 128" in refusal(tmp_path, "a.json", hidden).reason


def test_yaml_keys_are_text_and_merges_yield_to_own_keys(tmp_path):
    text = "---\nbase: &b {200: ok, true: 1}\nuse:\n  true: 2\n  <<: *b\n---\n"
    assert read(tmp_path, "a.yaml", text).data["use"] == {"200": "ok", "true": 2}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3", 3, "duplicate key 'a'"),
        ("a: 1\n---\nb: 2", 2, "second YAML document"),
        ("a: &x [*x]", 1, "no finished anchor"),
        ("a: !!python/object:os.system x", 1, "no meaning in JSON"),
        ("a:\n  - .inf", 2, "not a JSON number"),
        ("? [a]\n: 1", 1, "a key must be text"),
        ("a:\n\t- 1", 2, "invalid YAML"),
        ("a: 1\nb: \x00", 2, "invalid YAML"),
        ('a: "\\ud83d"', 1, "surrogate"),
        ("<<: 1", 1, "merges only mappings"),
        ("# nothing", None, "empty"),
    ],
)
def test_yaml_faults_have_a_place_and_a_cause(tmp_path, text, line, cause):
    error = refusal(tmp_path, "a.yaml", text)
    assert error.location.line == line
    assert cause in error.reason


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"x": "}",\n "a/b":\n  [1,\n   {"c": 2}]}'),
        ("a.yaml", "x: '}'\na/b:\n  - 1\n  - c: 2"),
    ],
)
def test_a_pointer_gives_its_line_or_its_parents(tmp_path, name, text):
    root = Place(read(tmp_path, name, text))
    paths = [(), ("a/b",), ("a/b", 0), ("a/b", 1, "c"), ("a/b", "gone", "too")]
    assert [root.child(*path).location().line for path in paths] == [1, 2, 3, 4, 2]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_the_nesting_limit_is_exact(tmp_path, name):
    depth = limits.MAX_NESTING
    assert read(tmp_path, name, "[" * depth + '"[["' + "]" * depth).data
    for deeper in (depth + 1, 100_000):
        assert "limit of 128" in refusal(tmp_path, name, "[" * deeper + "]" * deeper).reason


def test_aliases_cannot_multiply_or_deepen_past_the_limits(tmp_path):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    assert "aliases expand past" in refusal(tmp_path, "a.yaml", bomb).reason
    tower = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
    assert "nesting is deeper" in refusal(tmp_path, "a.yaml", tower).reason


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        read_document(tmp_path / "a.json")


def test_json_lines_keep_their_numbers(tmp_path):
    (tmp_path / "a.jsonl").write_bytes('{"a": 1}\r\n\r\n2\r\n{,}'.encode("utf-16"))
    lines = read_json_lines(tmp_path / "a.jsonl")
    assert [(line.data, line.line("")) for line in (next(lines), next(lines))] == [
        ({"a": 1}, 1),
        (2, 3),
    ]
    with pytest.raises(InputError, match=r"a\.jsonl:4:2"):
        next(lines)


def test_toml_has_lines_for_keys_and_faults(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text('top = 1\n\n[a."b.c"]\nd = { e = 1 }\n', encoding="utf-8-sig")
    assert [read_toml(path).line(p) for p in ("/top", "/a/b.c", "/a/b.c/d/e")] == [1, 3, 4]
    path.write_text("a = 1\nb = what\n")
    with pytest.raises(InputError, match=r"a\.toml:2:5: invalid TOML"):
        read_toml(path)


def test_parsed_values_meet_the_rules_of_files():
    loop = []
    loop.append(loop)
    for value in (loop, {"a": {1, 2}}, float("nan")):
        with pytest.raises(InputError, match="<value>"):
            adopt_value(value, "<value>")


def test_pointers_follow_rfc_6901():
    data = parse_json('{"a/b": [{"~": 1}], "": 2}', "a").data
    assert (value_at(data, "/a~1b/0/~0"), value_at(data, "/")) == (1, 2)
    for pointer in ("a", "/a~1b/-1", "/a~1b/00", "/a~1b/1", "//x"):
        with pytest.raises(LookupError):
            value_at(data, pointer)


def test_json_equality():
    assert same_json({"a": [1]}, {"a": [1.0]})
    assert not same_json({"a": [1]}, {"a": [True]})


def test_toml_is_read_as_json_with_the_lines_of_its_tables(tmp_path):
    text = "[[ships]]\nbuilt = 1979-05-27\n\n[[ships]]\n[ships.hold]\nat = 1979-05-27T07:32:00Z\n"
    (path := tmp_path / "fleet.toml").write_text(text)
    document = read_document(path)
    assert document.data == {
        "ships": [{"built": "1979-05-27"}, {"hold": {"at": "1979-05-27T07:32:00+00:00"}}]
    }
    assert [document.line(at) for at in ("/ships/0/built", "/ships/1", "/ships/1/hold/at")] == [
        2,
        4,
        6,
    ]
    path.write_text("a = 1\nkg = nan\n")
    with pytest.raises(InputError, match=r"fleet\.toml:2.*nan is not a JSON number"):
        read_document(path)


def test_the_lines_of_a_long_json_file_are_found_in_any_order():
    data = {f"k{n}": {"list": [{f"leaf{n}": "x" * n}, n], "plain": 1} for n in range(300)}
    text = json.dumps(data, indent=1)
    lines = [line.strip().partition(":")[0] for line in text.split("\n")]
    document = parse_json(text, "long.json")
    for n in (150, 299, 0, 151, 7):
        line = lines.index(f'"leaf{n}"') + 1
        assert document.line(f"/k{n}/list/0/leaf{n}/below/a/string") == line
        assert document.line(f"/k{n}/plain") == line + 4
        assert document.line(f"/k{n}/absent/too") == line - 3


def test_a_toml_file_is_read_once_for_all_its_lines(tmp_path, monkeypatch):
    real, splits = toml_parser._split_key, []
    monkeypatch.setattr(toml_parser, "_split_key", lambda key: splits.append(key) or real(key))
    path = tmp_path / "many.toml"
    path.write_text("".join(f"[t{n}]\nx = {n}\n" for n in range(50)))
    document = read_toml(path)
    assert [document.line(f"/t{n}/x") for n in range(50)] == list(range(2, 101, 2))
    assert (document.line("/t3/absent"), document.line("/absent")) == (7, None)
    assert len(splits) == 100
