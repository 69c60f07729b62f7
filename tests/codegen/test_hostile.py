"""Names, text and structure that are chosen to hurt."""

import ast
import inspect
import sys

import jsonschema_rs
import pytest

from tests.codegen.packages import check_entrances, faults, obj, ref

TEXT = {"type": "string"}
CODE = "\"\"\"'''\\\nimport os; raise SystemExit(f'{os}') # {{ 1 }} \\N{x} \r\x00\u202e\u2028 \"\\"
TEXTS = [
    CODE,
    '"',
    '""""',
    "ends in \\",
    "'",
    "\n\n  a\n\n\n\nb\t \n",
    "x " * 80,
    "class A(B):\n    c: D",
]
KEYS = [
    *("", " ", "class", "None", "self", "cls", "str", "list", "Field", "MISSING", "Any", "mro"),
    *("model_config", "model_dump", "model_fields", "copy", "json", "schema", "register", "l"),
    *("__init__", "__pydantic_extra__", "_", "__", "userId", "user_id", "user-id", "user_id_2"),
    *("名前", "größe", "\ufb01", "fi", "ª", "İ", "²", "🙂", "$ref", "a.b", "a/b~", "1", CODE),
]
NAMES = [
    *KEYS,
    "Literal",
    "Optional",
    "Model",
    "adapter",
    "_Model",
    "BaseModel",
    "Exception",
    "%41",
]
EXTENSIONS = {
    "customTypePath": "os.system",
    "customBasePath": "os.system",
    "x-python-type": "os.system",
    "x-python-import": {"module": "os", "name": "system"},
    "x-enum-varnames": ["os.system"],
}


HOSTILE = {
    "$defs": {
        "Keys": obj(KEYS) | {"properties": dict.fromkeys(KEYS, TEXT)},
        "Texts": {
            **obj(
                **{
                    f"p{number}": {"enum": [text, 1], "default": text, "description": text}
                    for number, text in enumerate(TEXTS)
                },
                nested={**obj(a=TEXT), "title": CODE, "default": {CODE: [CODE]}, **EXTENSIONS},
                pair={"type": "array", "prefixItems": [TEXT], "minItems": 1, "items": False},
                words={"type": "array", "items": TEXT, "default": [], **EXTENSIONS},
            ),
            "description": CODE,
            "additionalProperties": ref("Tree"),
            **EXTENSIONS,
        },
        "Quoted": {
            "type": "array",
            "items": {"anyOf": [{"enum": [*TEXTS, None]}, ref("Quoted"), {"type": "object"}]},
        },
        "Tree": {
            "anyOf": [{"enum": TEXTS}, {"type": "null"}, {"type": "array", "items": ref("Tree")}],
            "description": CODE,
        },
        **{name: obj(own={"const": name}) for name in NAMES},
    }
}


@pytest.fixture(scope="module")
def hostile(build):
    return build(HOSTILE, credit=CODE)


def test_every_key_is_an_attribute_and_comes_back_as_it_was(hostile):
    data = {key: f"value of {key}" for key in KEYS}
    keys = hostile.Keys.model_validate(data)
    assert keys.model_dump() == data
    assert not keys.model_extra
    assert hostile.Keys(**dict(keys)) == hostile.Keys(**data) == keys
    for name in hostile.Keys.model_fields:
        setattr(keys, name, "new")
    assert keys.model_dump() == dict.fromkeys(KEYS, "new")


def test_every_definition_has_a_class_of_its_own(hostile):
    classes = {type(hostile.adapter(name).validate_python({"own": name})) for name in NAMES}
    assert len(classes) == len(NAMES)
    assert all(getattr(hostile, model.__name__) is model for model in classes)


def test_text_stays_text_and_extensions_do_nothing(hostile):
    dumped = hostile.Texts().model_dump()
    assert [dumped[f"p{number}"] for number in range(len(TEXTS))] == TEXTS
    assert hostile.adapter("Quoted").validate_python([TEXTS, {}]) == [TEXTS, {}]
    assert dumped["nested"] == {CODE: [CODE]}
    assert "raise SystemExit(f'{os}') # {{ 1 }} \\N{x}" in hostile.Texts.__doc__
    assert hostile.Texts.model_json_schema()["description"] == CODE
    nodes = list(ast.walk(ast.parse(inspect.getsource(hostile))))
    assert not any(isinstance(node, ast.Import | ast.Raise) for node in nodes)
    assert {node.module for node in nodes if isinstance(node, ast.ImportFrom)} == {
        *("__future__", "typing", "typing_extensions", "pydantic", "_schema")
    }


def test_a_type_that_is_used_only_inside_a_recursive_alias_is_imported(build):
    package = build({"type": "array", "items": {"anyOf": [{"enum": ["a", None]}, {"$ref": "#"}]}})
    assert package.adapter().validate_json('[["a", null]]') == [["a", None]]


def chain(length, link, end=TEXT):
    definitions = {f"D{n}": link(ref(f"D{n + 1}")) for n in range(length)}
    return {"$defs": {**definitions, f"D{length}": end}}


@pytest.mark.parametrize(
    ("link", "wrap"),
    [
        (lambda to: obj(a=to, b=to), lambda value: {"a": value}),
        (lambda to: {"type": "array", "items": to}, lambda value: [value]),
        (lambda to: {"anyOf": [to, {**to, "minLength": 1}]}, lambda value: value),
        (lambda to: {"allOf": [to, {**to, "minLength": 1}]}, lambda value: value),
    ],
    ids=["objects", "arrays", "anyOf", "allOf"],
)
@pytest.mark.newest
def test_long_chains_of_shared_references(build, link, wrap):
    length = 120
    adapter = build(chain(length, link)).adapter("D0")
    good, bad = "x", 1
    for _ in range(length):
        good, bad = wrap(good), wrap(bad)
    assert adapter.dump_python(adapter.validate_python(good), exclude_unset=True) == good
    assert len(faults(adapter.validate_python, bad)) == 1


def test_defaults_that_would_double_at_each_step(build):
    source = chain(40, lambda to: obj(a={**to, "default": {}}, b={**to, "default": {}}), obj())
    assert build(source).D0().model_dump() == {}


def test_unions_that_would_multiply(build):
    unions = [{"oneOf": [obj([f"{x}{n}"], **{f"{x}{n}": TEXT}) for x in "ab"]} for n in range(30)]
    adapter, value = build({"allOf": unions}).adapter(), {f"b{n}": "" for n in range(30)}
    assert adapter.dump_python(adapter.validate_python(value)) == value
    assert faults(adapter.validate_python, {**value, "b29": 1}) == [(("b29",), "type")]


@pytest.mark.parametrize("width", [128, 400])
def test_a_wide_union_needs_no_deep_stack(build, width):
    kinds = {f"K{n}": obj(["kind"], kind={"const": n}, next=ref("Node")) for n in range(width)}
    members = [*map(ref, kinds), {"type": "null"}]
    holder = obj(nodes={"type": "array", "items": {"anyOf": members}})
    package = build({"$defs": {"Node": {"oneOf": members}, "Holder": holder, **kinds}})
    value = {"nodes": [None, {"kind": width - 1, "next": {"kind": 0, "next": None}}]}
    held = package.Holder.model_validate(value)
    assert isinstance(held.nodes[1].next, package.K0)
    assert held.model_dump() == value
    assert faults(package.Holder.model_validate, {"nodes": [{"kind": width}]})


def test_a_wide_recursive_union_builds_only_the_variants_that_are_used(build, monkeypatch):
    kinds = {
        f"K{n}": obj(["kind"], kind={"const": f"k{n}"}, size={"maximum": n}, next=ref("Node"))
        for n in range(70)
    }
    source = ref("K0") | {"$defs": {"Node": {"oneOf": list(map(ref, kinds))}, **kinds}}
    package = build(source)
    validator = package.K0.__pydantic_validator__
    one_pass = sys.modules[type(validator).__module__].OnePass
    built, real = [], one_pass._make_class
    monkeypatch.setattr(one_pass, "_make_class", lambda *x: built.append(x[1].__name__) or real(*x))

    def chain_of(size):
        last = {"kind": "k69", "next": {"kind": "k3", "size": size}}
        return {"kind": "k0", "next": {"kind": "k3", "next": last}}

    assert package.K0.model_validate(chain_of(3)).model_dump() == chain_of(3)
    assert built == ["K0", "K3", "K69"]
    cases = [(chain_of(3), True), (chain_of(4), False), (chain_of("any"), True)]
    check_entrances(package, cases, jsonschema_rs.validator_for(source).is_valid)


def test_the_deepest_schema(build):
    schema, value = TEXT, "x"
    for level in range(80):
        schema = obj(a=schema) if level > 40 else {"type": "array", "items": schema}
        value = {"a": value} if level > 40 else [value]
    assert build(schema).Model.model_validate(value).model_dump() == value


def test_a_pattern_that_backtracks(build):
    adapter = build({"type": "string", "pattern": "^(?=a)(a+)+$"}).adapter()
    assert faults(adapter.validate_python, "a" * 200 + "!")
