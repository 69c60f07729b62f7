"""The whole report as one page that needs no other file."""

from dataclasses import replace

from stipula.render.templating import html_environment
from stipula.render.view import ReportView


def write(view: ReportView) -> str:
    return html_environment().get_template("report.html").render(view=replace(view, show_all=True))
