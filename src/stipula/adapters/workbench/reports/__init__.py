"""Writes a run for people and CI systems. Each format is a module with a `render` function."""

from importlib import import_module

from stipula.errors import StipulaError
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison

FORMATS = ("text", "json", "markdown", "junit", "html")


def render_run(
    run: EvaluationRun,
    output_format: str = "text",
    comparison: EvaluationRunComparison | None = None,
) -> str:
    """Write the run as text, json, markdown, junit or html, beside its baseline if any."""
    if output_format not in FORMATS:
        raise StipulaError(f"there is no format {output_format!r}; there are {', '.join(FORMATS)}")
    text: str = import_module(f"{__name__}.{output_format}").render(run, comparison)
    return text
