"""The whole report as one page that needs no other file."""

from stipula.render.digest import Digest
from stipula.render.templating import html_environment


def write(digest: Digest) -> str:
    return html_environment().get_template("report.html").render(digest=digest)
