"""Holds all that the pages of one contract share."""

from collections import Counter, defaultdict

from stipula.contract.http import operations_of
from stipula.contract.kinds import DEFINITION, TOOL
from stipula.contract.model import Contract
from stipula.render.history import History
from stipula.render.introduction import Written, read_info
from stipula.render.site.authentication import list_schemes
from stipula.render.site.examples.writing import ExampleWriter
from stipula.render.site.field_lists import FieldWriter
from stipula.render.site.fields import ShapeReader
from stipula.render.site.navigation import group_subjects
from stipula.render.site.slugs import slugs
from stipula.render.site.subjects import SubjectView
from stipula.render.site.timeline import Timeline
from stipula.schema.linked import OPEN_COPY, referenced_names


class ContractView:
    def __init__(self, contract: Contract, history: History, folder: str) -> None:
        self.contract = contract
        self.history = history
        self.folder = folder
        self.timeline = Timeline(history)
        self.info = read_info(contract)
        self.metadata = Written(dict(contract.metadata))
        self.reader = ShapeReader()

        pages = slugs(contract.subjects)
        self.subjects = [
            SubjectView(subject, name or history.name, f"{pages[name]}.html", self.reader)
            for name, subject in contract.subjects.items()
        ]
        self.groups = group_subjects(self.subjects, self.metadata.children("tags"))
        self.schemes = {scheme.name: scheme for scheme in list_schemes(operations_of(contract))}
        self.examples = ExampleWriter(contract, history.name)

        # Tools are mostly described by docstrings, in which a line break has a meaning.
        self.keeps_lines = any(view.subject.kind is TOOL for view in self.subjects)
        self.fields = FieldWriter(self._list_definition_pages(), keeps_lines=self.keeps_lines)
        self.users = self._find_users()
        self.callbacks: dict[str, list[SubjectView]] = defaultdict(list)
        """The callbacks of each operation, by its key."""
        for view in self.subjects:
            if view.operation and view.operation.parent:
                self.callbacks[view.operation.parent].append(view)

    @property
    def counts(self) -> Counter[str]:
        """The subjects of each kind are counted, with definitions last."""
        kinds = [view.subject.kind for view in self.subjects]
        kinds.sort(key=lambda kind: kind is DEFINITION)
        return Counter(kind.noun for kind in kinds)

    def _list_definition_pages(self) -> dict[str, str]:
        pages = {}
        for view in self.subjects:
            if view.subject.kind is DEFINITION and view.subject.name:
                pages[view.subject.name] = view.page
        return pages

    def _find_users(self) -> dict[str, list[SubjectView]]:
        """For each definition, list the subjects that refer to it directly."""
        users = defaultdict(list)
        for view in self.subjects:
            if view.operation:
                nodes = [schema.root for schema in view.subject.schemas.values()]
            else:
                nodes = [self.contract.definitions.get(view.subject.name, True)]
            names = [name.removesuffix(OPEN_COPY) for name in referenced_names({"allOf": nodes})]
            for name in dict.fromkeys(names):
                users[name].append(view)
        return dict(users)
