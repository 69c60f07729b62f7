"""The choices by which a page's reader narrows it. CSS does the hiding, so no script is needed.

An element of the class `whole` speaks of all subjects, and is hidden while one is chosen. An
element of the class `about` names its subjects, and is hidden while another is chosen.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from stipula.render.causes import CauseView
from stipula.render.entries import label_of, labels_reached_by
from stipula.render.view import SECTION_TITLES, ReportView, list_counts, state_of


class PageFilter:
    """Numbers the subjects of the reports that one page shows, and lists their verdicts."""

    def __init__(self, views: Iterable[ReportView]) -> None:
        states: set[str] = set()
        labels: set[str] = set()
        for view in views:
            states.update(section.name for section in view.sections)
            labels.update(map(label_of, view.changes))
            labels.update(map(label_of, view.problems))
            for finding in view.findings:
                labels.update(labels_reached_by(finding))
        labels.discard("")
        names = sorted(labels, key=lambda label: (label.lower(), label))
        self.subjects = {name: f"s{number}" for number, name in enumerate(names)}
        self.sections = {name: title for name, title in SECTION_TITLES.items() if name in states}

    @property
    def offers_subjects(self) -> bool:
        return len(self.subjects) > 1

    def classes(self, labels: Iterable[str]) -> str:
        """Give the classes of an element that concerns these subjects."""
        keys = {self.subjects[label] for label in labels if label in self.subjects}
        return " ".join(["about", *sorted(keys)])


class NarrowedReport:
    """What a page shows in place of a report's causes while one subject is chosen.

    A cause spans subjects, so its message, counts and witness may be untrue of the chosen one.
    """

    def __init__(self, view: ReportView) -> None:
        self._findings = view.findings
        self.cards = sorted(view.shares, key=_rank_share)

    @property
    def summaries(self) -> dict[str, str]:
        """A sentence for each subject counts its findings."""
        states: dict[str, Counter[str]] = defaultdict(Counter)
        for finding in self._findings:
            for label in labels_reached_by(finding):
                states[label][state_of(finding)] += 1
        return {label: f"Findings: {list_counts(counts)}." for label, counts in states.items()}


def _rank_share(share: CauseView) -> tuple[int, int, bool]:
    severity = list(SECTION_TITLES).index(share.state)
    return (severity, -share.most_calls, not share.rejects_calls)
