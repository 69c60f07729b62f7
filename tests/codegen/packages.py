"""Generating packages for tests, and trying a value at each of their entrances."""

import importlib
import json
import sys
import uuid
from contextlib import contextmanager
from itertools import count

from pydantic import BaseModel, ValidationError, create_model

from stipula.codegen.generation import contract_files, root_files
from stipula.sources.loading import load


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def write_files(folder, files):
    for relative, text in files.items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_text(text, encoding="utf-8")


@contextmanager
def models_root(folder):
    root, numbers = f"models_{uuid.uuid4().hex}", count()
    write_files(folder / root, root_files())
    written = set()

    def add_package(source, **options):
        name = f"contract{next(numbers)}"
        files = contract_files(load(source), name, **options)
        write_files(folder / root, {path: files[path] for path in files.keys() - written})
        written.update(files)
        importlib.invalidate_caches()
        return importlib.import_module(f"{root}.{name}")

    sys.path.insert(0, str(folder))
    try:
        yield add_package
    finally:
        sys.path.remove(str(folder))


def faults(call, *arguments, **keywords):
    """The location and type of each error that the call raises."""
    try:
        call(*arguments, **keywords)
    except ValidationError as error:
        return [(entry["loc"], entry["type"]) for entry in error.errors()]
    return []


def side_of(package, subject="", side=None):
    """The validator that clients and services use."""
    return importlib.import_module(f"{package.__name__}._schema")._PACKAGE.side(subject, side)


def root_type(package):
    """The class or alias of a single schema."""
    return getattr(package, side_of(package).title)


def check_entrances(package, cases, is_valid):
    """Each (value, valid) is judged rightly everywhere, and what comes out is what went in."""
    adapter, annotation = package.adapter(), root_type(package)
    holder = create_model("Holder", body=(annotation, ...))
    entrances = {
        "python": adapter.validate_python,
        "json": lambda value: adapter.validate_json(json.dumps(value)),
        "field": lambda value: holder(body=value).body,
    }
    is_class = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if is_class:
        entrances["class"] = annotation.model_validate
        entrances["class json"] = lambda value: annotation.model_validate_json(json.dumps(value))
    for value, valid in cases:
        if is_class and isinstance(value, dict):
            _check_constructor(annotation, value, valid, is_valid)
        for name, enter in entrances.items():
            found = faults(enter, value)
            assert (not found) == valid, (name, value, found)
            assert all(kind != "schema" for _, kind in found), ("no place found", value)
            if valid:
                _check_dumps(adapter, enter(value), value, is_valid)
        _check_tolerant(package, value, valid)
        if not valid:
            _check_lenient(package, value)


def _check_tolerant(package, value, valid):
    """The tolerant reader takes at least what is valid, and loses nothing of what it takes."""
    adapter = package.adapter(tolerant=True)
    if faults(adapter.validate_python, value):
        assert not valid
    elif valid:
        assert adapter.validate_python(value) == package.adapter().validate_python(value)
    elif isinstance(built := adapter.validate_json(json.dumps(value)), BaseModel):
        assert adapter.dump_python(built, mode="json", exclude_unset=True) == value


def _check_lenient(package, value):
    """The lenient reader takes any JSON, and each object that it builds dumps what it was given."""
    built = side_of(package).read_leniently(value).value
    if isinstance(built, BaseModel):
        assert package.adapter().dump_python(built, mode="json", exclude_unset=True) == value
    for instance in _instances(built):
        assert not faults(instance.model_dump_json)


def _check_constructor(model, value, valid, is_valid):
    attributes = {field.alias or name: name for name, field in model.model_fields.items()}
    if not (set(attributes.values()) - set(attributes)).isdisjoint(value):
        return  # to a constructor, these are not extra keys
    keywords = {attributes.get(key, key): part for key, part in value.items()}
    assert (not faults(model, **keywords)) == valid
    for key in value.keys() & attributes.keys() if valid else ():
        instance = model(**keywords)
        stays_valid = is_valid({**value, key: None})
        assert (not faults(setattr, instance, attributes[key], None)) == stays_valid
        expected = {**value, key: None} if stays_valid else value
        assert instance.model_dump(mode="json", exclude_unset=True) == expected


def _check_dumps(adapter, built, value, is_valid):
    assert adapter.dump_python(built, mode="json", exclude_unset=True, warnings="error") == value
    assert is_valid(adapter.dump_python(built, mode="json"))
    assert is_valid(json.loads(adapter.dump_json(built, warnings="error")))
    assert adapter.validate_python(built) == built
    for instance in _instances(built):
        given = instance.model_dump(mode="json", exclude_unset=True)
        assert type(instance).model_validate(given) == instance
        assert not faults(type(instance).model_validate_json, instance.model_dump_json())


def _instances(value):
    if isinstance(value, BaseModel):
        yield value
        yield from _instances([part for _, part in value])
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _instances(part)
