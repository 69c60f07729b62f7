"""The keywords of an operation's method: its parameters, and its body or the fields of its form."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from stipula.codegen.clients.contents import FileField, find_file_fields, find_schema
from stipula.codegen.clients.methods import invites_others, python_names
from stipula.codegen.clients.runtime.routes import BodyForm, RouteContent
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.contract.http import Content, Operation, Parameter, RequestBody

ANY = "_typing.Any"
UNCHECKED: Mapping[BodyForm, str] = {
    "json": ANY,
    "form": ANY,
    "multipart": ANY,
    "sequence": ANY,
    "text": "str",
    "bytes": "bytes",
}
"""The annotation of a body that has no usable schema."""

# The client itself, its credentials or its options can supply these headers.
_SUPPLIED_HEADERS = ("accept", "authorization", "content-type")


class Input(NamedTuple):
    """One keyword of a method."""

    argument: Argument
    location: str
    """A parameter's location, `form` for a field of a form, `body` or `media_type`."""
    key: str
    """A key of the route's parameters, the name of a field, `body` or `media_type`."""


class Inputs(NamedTuple):
    keywords: list[Input]
    takes_others: bool
    """Whether further keywords are fields that the form does not declare."""


def plan_inputs(
    spelled: SpelledTypes, operation: Operation, contents: Mapping[Content, RouteContent]
) -> Inputs:
    """`contents` are those of the operation's body, the preferred first."""
    inputs = [_plan_parameter(spelled, operation, each) for each in operation.parameters.values()]
    supplied = [each for each in inputs if _is_supplied(each)]
    inputs = [each for each in inputs if not _is_supplied(each)]
    if operation.body is None or not contents:
        return Inputs(_name_inputs(inputs, supplied), False)

    body = _BodyInputs(spelled, operation, operation.body, contents)
    if body.fields:
        inputs += body.list_fields()
        alternatives = body.list_whole()
    else:
        inputs += body.list_whole()
        alternatives = []
    return Inputs(
        _name_inputs(inputs, [*alternatives, *body.list_choice(), *supplied]), body.takes_others
    )


def annotate_content(spelled: SpelledTypes, operation: Operation, content: RouteContent) -> str:
    annotation = None
    if content["side"]:
        annotation = spelled.side(operation.name, content["side"])
    return annotation or UNCHECKED[content["form"]]


def join_union(annotations: list[str]) -> str:
    """Join annotations, each once, with `None` last."""
    members = sorted(dict.fromkeys(annotations), key=lambda text: text == "None")
    return " | ".join(members)


def _plan_parameter(spelled: SpelledTypes, operation: Operation, parameter: Parameter) -> Input:
    annotation = spelled.side(operation.name, parameter.side.name) or ANY
    argument = Argument("", parameter.name, annotation, parameter.required, parameter.description)
    planned = Input(argument, parameter.location, parameter.side.name)
    if _is_supplied(planned):
        return planned._replace(argument=argument._replace(is_required=False))
    return planned


def _is_supplied(planned: Input) -> bool:
    return planned.location == "header" and planned.argument.wire_name.lower() in _SUPPLIED_HEADERS


class _BodyInputs:
    """A preferred form gets a keyword for each field. Any other content is the keyword `body`."""

    def __init__(
        self,
        spelled: SpelledTypes,
        operation: Operation,
        body: RequestBody,
        contents: Mapping[Content, RouteContent],
    ) -> None:
        self._spelled = spelled
        self._operation = operation
        self._body = body
        self._contents = contents
        self._preferred = next(iter(contents))
        self.fields: list[Argument] = []
        if contents[self._preferred]["form"] in ("form", "multipart"):
            self.fields = self._list_attributes(self._preferred)

    @property
    def takes_others(self) -> bool:
        schema = find_schema(self._preferred.side)
        if not self.fields or schema is None:
            return False
        return invites_others(schema, [field.wire_name for field in self.fields])

    def list_fields(self) -> list[Input]:
        files = find_file_fields(self._preferred)
        # Where the whole body may be given instead, the schema alone can require a field.
        is_only_way = self._body.required and not self._list_others()
        inputs = []
        for field in self.fields:
            field = field._replace(is_required=field.is_required and is_only_way)
            if field.wire_name in files:
                field = field._replace(annotation=_annotate_files(files[field.wire_name]))
            inputs.append(Input(field, "form", field.wire_name))
        return inputs

    def list_whole(self) -> list[Input]:
        others = self._list_others()
        if not others:
            return []
        annotations = [annotate_content(self._spelled, self._operation, each) for each in others]
        is_required = self._body.required and not self.fields
        argument = Argument(
            "", "body", join_union(annotations), is_required, self._body.description
        )
        return [Input(argument, "body", "body")]

    def list_choice(self) -> list[Input]:
        """Bytes in parts need a `media_type` too, for it names their boundary."""
        route = self._contents[self._preferred]
        is_raw_multipart = self._preferred.syntax == "multipart" and route["form"] == "bytes"
        if len(self._contents) == 1 and "*" not in route["media_type"] and not is_raw_multipart:
            return []
        listed = ", ".join([content.media_type for content in self._contents])
        argument = Argument("", "media_type", "str", False, f"One of {listed}.")
        return [Input(argument, "media_type", "media_type")]

    def _list_others(self) -> list[RouteContent]:
        """List the contents that the form's keywords cannot fill."""
        names = {field.wire_name for field in self.fields}
        others = []
        for content, route in self._contents.items():
            own_names = {field.wire_name for field in self._list_attributes(content)}
            if not names or own_names != names:
                others.append(route)
        return others

    def _list_attributes(self, content: Content) -> list[Argument]:
        if self._contents[content]["side"] is None:
            return []
        return self._spelled.arguments(self._operation.name, content.side.name) or []


def _annotate_files(field: FileField) -> str:
    annotations = []
    if field.takes_one:
        annotations.append("bytes | File")
    if field.takes_list:
        annotations.append("list[bytes | File]")
    return " | ".join(annotations)


def _name_inputs(inputs: list[Input], lesser: list[Input]) -> list[Input]:
    """Give each keyword its name. Those in `lesser` take no name away from the others."""
    uses = Counter(each.argument.wire_name for each in inputs)
    labels = []
    for each in inputs:
        label = each.argument.wire_name
        if uses[label] > 1 and each.location != "body":
            label = f"{label} {each.location}"
        labels.append(label)
    names = python_names(labels)

    named = []
    taken = set(names.values())
    for label, each in zip(labels, inputs, strict=True):
        name = names[label]
        if _is_numbered(label, name):
            # `userId` in the query says more beside `user_id` in the path than a number would.
            name = _name_by_location(each, inputs, taken) or name
        taken.add(name)
        named.append(_rename(each, name))

    for each in lesser:
        name = _name_alone(each.argument.wire_name)
        while name in taken:
            name += "_"
        taken.add(name)
        named.append(_rename(each, name))
    return named


def _is_numbered(label: str, name: str) -> bool:
    stem = re.escape(_name_alone(label).rstrip("_"))
    return re.fullmatch(rf"{stem}_\d+", name) is not None


def _name_by_location(planned: Input, inputs: list[Input], taken: set[str]) -> str | None:
    """A location tells a keyword apart only if no rival shares it."""
    alone = _name_alone(planned.argument.wire_name)
    neighbours = [each for each in inputs if each.location == planned.location]
    rivals = [each for each in neighbours if _name_alone(each.argument.wire_name) == alone]
    name = _name_alone(f"{planned.argument.wire_name} {planned.location}")
    if len(rivals) > 1 or name in taken:
        return None
    return name


def _name_alone(label: str) -> str:
    return python_names([label])[label]


def _rename(planned: Input, name: str) -> Input:
    return planned._replace(argument=planned.argument._replace(name=name))
