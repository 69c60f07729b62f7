"""The report itself, as `schemas/report.json` describes it."""

from stipula.documents.writing import dump_json
from stipula.render.escape import inert
from stipula.render.view import ReportView


def write(view: ReportView) -> str:
    return inert(dump_json(dict(view.report)))
