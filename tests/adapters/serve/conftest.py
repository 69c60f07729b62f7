import importlib
from pathlib import Path

import pytest

import stipula


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    stipula.generate(Path(__file__).with_name("toy.yaml"), folder / "toy_models")
    return folder


@pytest.fixture
def toy_models(toy_folder, monkeypatch):
    monkeypatch.syspath_prepend(toy_folder)
    return importlib.import_module("toy_models")
