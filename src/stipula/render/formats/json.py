"""The report itself, as `schemas/report.json` describes it."""

from stipula.documents.writing import dump_json
from stipula.render.digest import Digest
from stipula.render.escape import inert


def write(digest: Digest) -> str:
    return inert(dump_json(dict(digest.report)))
