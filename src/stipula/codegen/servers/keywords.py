"""Plans the keywords of an operation's method. They are the client's, typed as they arrive."""

from typing import NamedTuple

from stipula.codegen.clients.contents import FileField, find_file_fields
from stipula.codegen.clients.inputs import Input, annotate_content, join_union
from stipula.codegen.clients.plans import OperationPlan
from stipula.codegen.clients.runtime.routes import RouteContent
from stipula.codegen.servers.runtime.bindings import list_read_contents
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.contract.http import Parameter
from stipula.documents.json_types import JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.validation import Validator
from stipula.stack import cached_property


class KeywordPlan(NamedTuple):
    arguments: list[Argument]
    defaults: JsonObject
    spread_media_types: list[str]


def plan_keywords(spelled: SpelledTypes, plan: OperationPlan) -> KeywordPlan:
    parameters = {each.side.name: each for each in plan.operation.parameters.values()}
    body = _BodyKeywords(spelled, plan)
    arguments = []
    defaults: JsonObject = {}
    for each in plan.inputs:
        if each.location == "form":
            arguments.append(body.type_field(each))
        elif each.location == "body":
            arguments.append(body.type_whole(each))
        elif each.location == "media_type":
            arguments.append(each.argument._replace(is_required=body.is_required))
        else:
            parameter = parameters[each.key]
            if not parameter.required:
                defaults |= _find_default(parameter)
            argument = each.argument._replace(
                is_required=parameter.required, has_default=each.key in defaults
            )
            arguments.append(argument)
    return KeywordPlan(arguments, defaults, list(body.spread))


def _find_default(parameter: Parameter) -> JsonObject:
    """Return the parameter's default under its key, or nothing if it has no valid one."""
    schema = parameter.side.schema
    if schema is None:
        return {}
    for part in in_place_subschemas(schema.root, schema.definitions, {"allOf"}):
        if "default" in part and Validator(schema, formats=True).is_valid(part["default"]):
            return {parameter.side.name: part["default"]}
    return {}


class _BodyKeywords:
    """A content with the same fields as the preferred form arrives in that form's keywords."""

    def __init__(self, spelled: SpelledTypes, plan: OperationPlan) -> None:
        self._spelled = spelled
        self._operation = plan.operation
        body = plan.route["body"]
        self.is_required = body is not None and body["required"]
        self.spread: dict[str, dict[str, Argument]] = {}
        """The fields of each content that is spread, by its media type and their wire names."""
        self._whole: list[RouteContent] = []
        names = {each.key for each in plan.inputs if each.location == "form"}
        for content in list_read_contents(plan.route):
            fields = self._list_fields(content)
            if names and fields.keys() == names:
                self.spread[content["media_type"]] = fields
            else:
                self._whole.append(content)

    def type_field(self, planned: Input) -> Argument:
        variants = [fields[planned.key] for fields in self.spread.values()]
        annotation = join_union([variant.annotation for variant in variants])
        file_field = self._file_fields.get(planned.key)
        if file_field is not None:
            annotation = _annotate_files(file_field)
        is_always_spread = self.is_required and not self._whole
        is_always_set = all(each.is_required or each.has_default for each in variants)
        return planned.argument._replace(
            annotation=annotation, is_required=is_always_spread and is_always_set, has_default=False
        )

    def type_whole(self, planned: Input) -> Argument:
        annotations = [annotate_content(self._spelled, self._operation, x) for x in self._whole]
        annotation = join_union(annotations) or planned.argument.annotation
        is_required = self.is_required and not self.spread
        return planned.argument._replace(annotation=annotation, is_required=is_required)

    def _list_fields(self, content: RouteContent) -> dict[str, Argument]:
        if content["side"] is None:
            return {}
        fields = self._spelled.arguments(self._operation.name, content["side"]) or []
        return {field.wire_name: field for field in fields}

    @cached_property
    def _file_fields(self) -> dict[str, FileField]:
        assert self._operation.body is not None
        preferred = self._operation.body.content[next(iter(self.spread))]
        return find_file_fields(preferred)


def _annotate_files(field: FileField) -> str:
    """A field that takes one file or several always gets a list."""
    if field.takes_list:
        return "list[File]"
    return "File"
