"""Generated models beside plain datamodel-code-generator: agreement, validation and import."""

import gc
import importlib
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

import datamodel_code_generator
import jsonschema
import jsonschema_rs
from pydantic import TypeAdapter, ValidationError

from scripts.benchmark import measure, print_ratio, shared_data
from stipula.codegen.generation import TypeMode, generate
from stipula.codegen.runtime.natives import OTHER_FORMATS
from stipula.documents.json_types import JsonObject

RUN = "Runner.Mcp.RunnerMcpEvaluationRun"
DEFAULT_OPTIONS: dict[str, Any] = {
    "input_file_type": "jsonschema",
    "output_model_type": "pydantic_v2.BaseModel",
    "formatters": ["builtin"],
    "treat_dot_as_module": False,
    "allow_remote_refs": False,
}
BEST_OPTIONS = DEFAULT_OPTIONS | {
    "preset": "standard-py311-20261217",
    "target_pydantic_version": "2.14",
    "use_missing_sentinel": True,
    "read_format_as_annotation": True,
    "generate_schema_validators": True,
    "strict_types": ["str", "int", "float", "bool"],
    "allow_population_by_field_name": False,
}
PLAIN = {"default options": DEFAULT_OPTIONS, "best options": BEST_OPTIONS}
TREE = {
    "oneOf": [
        {
            "type": "object",
            "properties": {"child": {"$ref": "#"}, "kind": {"const": kind}, "n": {"minimum": 0}},
            "required": ["kind"],
            "unevaluatedProperties": False,
        }
        for kind in "abc"
    ]
}

_numbers = count()


def models(folder: Path, schema: Any, options: dict[str, Any] | TypeMode = "json") -> ModuleType:
    """Generate our package with these types, or the plain generator's with these options."""
    name = f"models{next(_numbers)}"
    if isinstance(options, str):
        generate(schema, folder / name, types=options)
    else:
        code = datamodel_code_generator.generate(json.dumps(schema), class_name="Top", **options)
        (folder / f"{name}.py").write_text(str(code), encoding="utf-8")
    importlib.invalidate_caches()
    return importlib.import_module(name)


def accepts(validate: Callable[[str], object], text: str) -> bool:
    try:
        validate(text)
    except ValidationError:
        return False
    return True


def count_right(folder: Path, row: JsonObject, options: dict[str, Any] | TypeMode) -> int:
    """Count the values of one schema that are judged rightly. A crash is a wrong answer."""
    try:
        module = models(folder, row["schema"], options)
        if isinstance(options, str):
            adapter = module.adapter()
        else:
            adapter = TypeAdapter(module.Top)
    except Exception:
        return 0
    right = 0
    for test in row["tests"]:
        is_valid = test["valid"]
        if is_valid and options == "native":
            is_valid = asserting_native_formats(row["schema"]).is_valid(test["data"])
        with suppress(Exception):
            right += accepts(adapter.validate_json, json.dumps(test["data"])) == is_valid
    return right


def asserting_native_formats(schema: Any) -> jsonschema_rs.Validator:
    """The suite's labels take every format for an annotation."""
    formats = dict.fromkeys(OTHER_FORMATS, lambda _: True)
    return jsonschema_rs.validator_for(schema, validate_formats=True, formats=formats, offline=True)


def example(node: JsonObject, definitions: JsonObject) -> Any:
    """Make a value of a qyl definition, with every property."""
    if "$ref" in node:
        return example(definitions[node["$ref"].split("/")[-1]], definitions)
    if "oneOf" in node:
        return example(node["oneOf"][1], definitions)
    if "enum" in node:
        return node["enum"][0]
    if "properties" in node:
        return {name: example(part, definitions) for name, part in node["properties"].items()}
    if "items" in node:
        return [example(node["items"], definitions)]
    if node.get("type") == "string":
        return example_text(node)
    scalars = {"boolean": True, "number": 0.5, "integer": node.get("minimum", 1)}
    return scalars.get(node.get("type", ""), {"key": "value"})


def example_text(node: JsonObject) -> str:
    if node.get("format") == "date-time":
        return "2026-01-02T03:04:05Z"
    digits = "0123456789abcdef" * 4
    if "pattern" in node:  # Each of qyl's patterns asks for hexadecimal digits of one length.
        return digits[: node["maxLength"]]
    return digits[: node.get("minLength") or 17]


def sized_run(definitions: JsonObject, size: int) -> str:
    """Make the text of an `EvaluationRun` of about `size` bytes."""
    run = example(definitions[RUN], definitions)
    while True:
        text = json.dumps(run, separators=(",", ":"))
        if len(text) >= size * 0.9:
            return text
        run["results"].append(run["results"][0])


def per_call(*calls: Callable[[], object], repeats: int) -> list[float]:
    """Measure the CPU time of each call, in microseconds."""

    def repeated(call: Callable[[], object]) -> None:
        for _ in range(repeats):
            call()

    gc.freeze()  # Or the collection before each round would search all the generated classes.
    jobs = [partial(repeated, call) for call in calls]
    return [x / repeats * 1e6 for x in measure(*jobs, rounds=60, clock=time.process_time)]


def import_time(folder: Path, module: ModuleType) -> float:
    """In a new process, from bytecode, with pydantic's own import, which all share, left out."""
    code = "import time, pydantic; pydantic.create_model('Warm', a=int); t = time.process_time(); "
    code += f"import {module.__name__}; print(time.process_time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code], cwd=folder))


def bench_native(ours: Any, plain: Any, text: str, repeats: int) -> None:
    label = "  native types, as {}, against plain native types"
    calls = [partial(model.model_validate_json, text) for model in (ours, plain)]
    print_ratio(label.format("text"), *per_call(*calls, repeats=repeats), at_most=1.1, unit="us")
    calls = [partial(model.model_validate, json.loads(text)) for model in (ours, plain)]
    print_ratio(label.format("objects"), *per_call(*calls, repeats=repeats), at_most=1.3, unit="us")


def bench_qyl(folder: Path, qyl: JsonObject) -> None:
    ours = models(folder, qyl)
    default, best = (models(folder, qyl, options) for options in PLAIN.values())
    native_class = models(folder, qyl, "native").RunnerMcpEvaluationRun
    plain = [getattr(module, RUN.replace(".", "")) for module in (default, best)]
    gated_class = ours.RunnerMcpEvaluationRun
    judge = jsonschema.Draft202012Validator({"$ref": f"#/$defs/{RUN}", "$defs": qyl["$defs"]})
    for size in (4_500, 45_000):
        text = sized_run(qyl["$defs"], size)
        label = f"validate a {len(text) / 1000:.1f} KB EvaluationRun, against"
        validators = [ours.adapter(RUN).validate_json, *(x.model_validate_json for x in plain)]
        calls = [partial(validate, text) for validate in validators]
        gated, by_default, at_best = per_call(*calls, repeats=225_000 // size)
        (slow,) = per_call(partial(judge.validate, json.loads(text)), repeats=1)
        print_ratio(f"{label} best options", gated, at_best, at_most=1.1, unit="us")
        calls = [partial(x.model_validate, json.loads(text)) for x in (gated_class, plain[1])]
        from_objects = per_call(*calls, repeats=225_000 // size)
        print_ratio(f"{label} best options, as objects", *from_objects, at_most=1.3, unit="us")
        bench_native(native_class, plain[0], text, repeats=225_000 // size)
        print_ratio(f"{label} default options", gated, by_default, unit="us")
        print_ratio(f"{label} jsonschema", gated, slow, at_most=1 / 50, unit="us")
    rounds = [[import_time(folder, module) for module in (ours, default, best)] for _ in range(4)]
    gated, by_default, at_best = map(min, zip(*rounds, strict=True))
    print_ratio("import qyl 0.6.0, against best options", gated, at_best, at_most=1.5)
    print_ratio("import qyl 0.6.0, against default options", gated, by_default)


def bench_growth(folder: Path, qyl: JsonObject) -> None:
    """Linear growth is a ratio of 10; a quadratic one would be 100."""
    validate = models(folder, TREE).adapter().validate_json
    for verdict, leaf in (("valid", 1), ("rejected", -1)):
        texts = [
            '{"kind":"c","child":' * n + f'{{"kind":"b","n":{leaf}}}' + "}" * n for n in (12, 120)
        ]
        shallow, deep = per_call(*(partial(accepts, validate, text) for text in texts), repeats=20)
        print_ratio(
            f"{verdict} tagged tree, depth 120 against 12", deep, shallow, at_most=15, unit="us"
        )
    validate = models(folder, qyl).adapter(RUN).validate_json
    texts = [sized_run(qyl["$defs"], size).replace('"queued"', "1") for size in (4_500, 45_000)]
    small, large = per_call(*(partial(accepts, validate, text) for text in texts), repeats=5)
    print_ratio("rejected EvaluationRun, 45 KB against 4.5 KB", large, small, at_most=15, unit="us")


def main() -> None:
    data = shared_data()
    qyl = json.loads((data / "bundles" / "qyl-0.6.0.json").read_bytes())
    files = sorted((data / "instances").glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        sys.path.insert(0, name)
        bench_qyl(folder, qyl)
        bench_growth(folder, qyl)
        values = sum(len(row["tests"]) for row in rows)
        ours: dict[str, TypeMode] = {"Stipula": "json", "Stipula with native types": "native"}
        for label, options in (ours | PLAIN).items():
            right = sum(count_right(folder, row, options) for row in rows)
            share = f"{right} of {values} values, {right / values:.1%}"
            print(f"agreement on {len(rows)} schemas, {label}: {share}")


if __name__ == "__main__":
    main()
