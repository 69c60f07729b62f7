"""Writes the contract of an application, or of a module's pydantic models, to a file.

This runs as `python -c TEXT KIND TARGET FILE` in the project's interpreter. That may be an old one
without Stipula, so nothing of ours is imported.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import pkgutil
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

MISSING_MODULE_STATUS = 3
# Importing these would run a program, or need a test runner.
_SKIPPED_MODULES = ("__main__", "conftest", "tests")


def describe_application(target: str) -> Any:
    """Return the OpenAPI document of `module:attribute`, which may be a function that makes it."""
    module, _, attribute = target.partition(":")
    application: Any = importlib.import_module(module)
    for name in attribute.split("."):
        application = getattr(application, name)
    if inspect.isfunction(application):
        application = application()
    # Middleware keeps what it wraps as `app`.
    while not hasattr(application, "openapi") and hasattr(application, "app"):
        application = application.app
    if not callable(getattr(application, "openapi", None)):
        sys.exit(f"{target} is no FastAPI application: it has no method openapi()")
    return application.openapi()


def describe_models(target: str) -> Any:
    """Return a bundle that has a definition for each model, and for each type that one uses.

    A definition says what its model accepts. If the model writes something else, as with a
    computed field or a serialisation alias, `x-output` in the definition says that.
    """
    from pydantic.json_schema import models_json_schema

    models = _find_models(target)
    if not models:
        sys.exit(f"{target} defines no pydantic model")
    accepted = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    written = models_json_schema([(model, "serialization") for model in models])[1]["$defs"]
    definitions = {**written, **accepted}
    for name, schema in written.items():
        if schema != definitions[name]:
            definitions[name]["x-output"] = schema
    return {"$defs": dict(sorted(definitions.items()))}


def _find_models(target: str) -> list[Any]:
    """List the public models that the module or package defines, or names in an `__all__`."""
    from pydantic import BaseModel

    models = []
    for module in _import_all(target):
        exported = getattr(module, "__all__", ())
        for name, value in vars(module).items():
            if not inspect.isclass(value) or name.startswith("_") or value in models:
                continue
            is_model = BaseModel in value.__mro__[1:] or hasattr(value, "__pydantic_validator__")
            is_own = f"{value.__module__}.".startswith(f"{target}.") or name in exported
            if is_model and is_own:
                models.append(value)
    return models


def _import_all(target: str) -> list[ModuleType]:
    modules = [importlib.import_module(target)]
    # The list grows while it is walked, by the modules inside each package.
    for module in modules:
        for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if found.name not in _SKIPPED_MODULES:
                modules.append(importlib.import_module(f"{module.__name__}.{found.name}"))
    return modules


def main(kind: str, target: str, output: str) -> None:
    sys.path.append(str(Path("src").resolve()))
    describe = {"application": describe_application, "models": describe_models}[kind]
    try:
        document = describe(target)
    except ModuleNotFoundError:
        traceback.print_exc()
        sys.exit(MISSING_MODULE_STATUS)
    Path(output).write_text(json.dumps(document))
    os._exit(0)  # A normal exit would wait for whatever threads the import has started.


if __name__ == "__main__":
    main(*sys.argv[1:])
