"""The choices by which a page's reader narrows it. CSS does the hiding, so no script is needed."""

from collections.abc import Iterable

from stipula.render.entries import label_of
from stipula.render.view import ReportView


class PageFilter:
    """For a page that shows these reports."""

    def __init__(self, views: Iterable[ReportView]) -> None:
        self.sections: dict[str, str] = {}
        labels: set[str] = set()
        for view in views:
            self.sections |= {section.name: section.label for section in view.sections}
            for entries in (view.findings, view.changes, view.problems):
                labels.update(map(label_of, entries))
            labels.update(name for finding in view.findings for name in finding.get("affects", ()))
        names = sorted(labels - {""}, key=lambda label: (label.lower(), label))
        self.subjects = {name: f"s{number}" for number, name in enumerate(names)}

    def classes(self, *labels: Iterable[str]) -> str:
        """For an element that concerns these subjects, and is hidden while another is chosen."""
        own = {self.subjects[name] for names in labels for name in names if name in self.subjects}
        return " ".join(["about", *sorted(own)])
