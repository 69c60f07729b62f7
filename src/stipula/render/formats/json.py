"""The report itself, as `schemas/report.json` describes it."""

from stipula.documents import dump_json
from stipula.render.digest import Digest


def write(digest: Digest) -> str:
    return dump_json(dict(digest.report))
