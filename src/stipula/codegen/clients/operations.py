"""A method for each operation of an OpenAPI contract, with its route and its errors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from stipula.codegen.clients.contents import file_fields, form_of, has_usable_schema, preferred
from stipula.codegen.clients.methods import Method, dict_of, invites_others, python_names
from stipula.codegen.clients.runtime.routes import (
    BodyForm,
    OperationRoute,
    RouteBody,
    RouteCredential,
    RouteParameter,
    RouteResponse,
)
from stipula.codegen.naming import TypeNames, operation_name
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.codegen.text import literal
from stipula.contract.http import TEMPLATE_VARIABLE, Content, Operation, Response, SecurityScheme
from stipula.documents.pointers import Json
from stipula.serialising.styles import Encoding

_UNCHECKED: Mapping[BodyForm, str] = {
    "json": "_typing.Any",
    "sequence": "_typing.Any",
    "text": "str",
    "bytes": "bytes",
}
_CONCRETE = {"json": "application/json", "text": "text/plain", "multipart": "multipart/mixed"}


class ErrorClass(NamedTuple):
    name: str
    body: str
    description: str


class _Input(NamedTuple):
    """An argument before it has its name. `argument.wire_name` is what the contract calls it."""

    location: str
    key: str
    argument: Argument


class HttpClient:
    """What the generated module holds. An operation whose request is defective has no method."""

    def __init__(self, spelled: SpelledTypes, operations: list[Operation]) -> None:
        self.spelled = spelled
        self.credentials: dict[str, str] = {}
        """The annotation of each of the constructor's arguments."""
        self.methods: list[Method] = []
        self.routes: dict[str, OperationRoute] = {}
        self.errors: list[ErrorClass] = []
        schemes = {x.name: x for each in operations for needed in each.security for x in needed}
        schemes = {name: scheme for name, scheme in schemes.items() if _is_sent(scheme)}
        self._credential_names = python_names(schemes)
        for name, scheme in schemes.items():
            annotation = "tuple[str, str]" if scheme.scheme == "basic" else "Secret"
            self.credentials[self._credential_names[name]] = annotation
        stems = TypeNames()
        variants = [
            (operation, stem, f"{stem} stream" if index else stem, streams)
            for operation in filter(_is_callable, operations)
            for stem in [stems.claim(operation_name(operation))]
            for index, streams in enumerate(_ways_to_read(operation))
        ]
        names = python_names(label for _, _, label, _ in variants)
        for operation, stem, label, streams in variants:
            self._add(operation, stem, names[label], streams)
        self.errors = list(dict.fromkeys(self.errors))

    def _add(self, operation: Operation, stem: str, name: str, streams: bool) -> None:
        body, body_inputs, takes_others = self._body(operation)
        inputs = _named([*self._parameters(operation), *body_inputs])
        values = [(key, x.name) for location, key, x in inputs if location != "form"]
        if takes_others or any(each.location == "form" for each in inputs):
            fields = ((key, x.name) for location, key, x in inputs if location == "form")
            values.append(("body", f"_given({dict_of(fields, with_others=takes_others)})"))
        responses, results = self._responses(operation, stem, streams)
        self.routes[name] = OperationRoute(
            subject=operation.name,
            method=operation.method,
            path=operation.path,
            server=operation.servers[0] if operation.servers else "",
            parameters=dict(_route_parameters(operation)),
            body=body,
            responses=responses,
            security=[
                [self._credential(scheme) for scheme in needed if _is_sent(scheme)]
                for needed in operation.security
            ],
        )
        prose = (operation.metadata.get(key) for key in ("summary", "description"))
        description = [text for text in prose if isinstance(text, str) and text.strip()]
        method = Method(
            name,
            [each.argument for each in inputs],
            returns=" | ".join(sorted(dict.fromkeys(results), key=lambda text: text == "None")),
            call=f"{literal(name)}, {dict_of(values)}",
            description="\n\n".join(dict.fromkeys([*description, operation.name])),
            takes_others=takes_others,
            streams=streams,
            deprecated=operation.deprecated,
        )
        self.methods.append(method)

    def _credential(self, scheme: SecurityScheme) -> RouteCredential:
        return RouteCredential(
            argument=self._credential_names[scheme.name],
            location=scheme.location,
            parameter=scheme.parameter,
            scheme=scheme.scheme,
        )

    def _parameters(self, operation: Operation) -> Iterator[_Input]:
        for each in operation.parameters.values():
            annotation = self.spelled.side(operation.name, each.side.name) or "_typing.Any"
            argument = Argument("", each.name, annotation, each.required, each.description)
            yield _Input(each.location, each.side.name, argument)
        for name in _undeclared_variables(operation):
            yield _Input("path", f"path {name}", Argument("", name, "str", True, ""))

    def _body(self, operation: Operation) -> tuple[RouteBody | None, list[_Input], bool]:
        """A form gets a keyword for each field. Any other body is the argument `body`."""
        body = operation.body
        if not (body and (content := preferred(body.content.values(), is_request=True))):
            return None, [], False
        form, files = form_of(content, is_request=True), file_fields(content)
        side = content.side.name if has_usable_schema(content, form) else None
        is_range = "*" in content.media_type
        route = RouteBody(
            side=side,
            form=form,
            media_type=_CONCRETE.get(form, "application/octet-stream")
            if is_range
            else content.media_type,
            fields=_listed(content.encodings),
            files=list(files),
            required=body.required,
        )
        fields = self.spelled.arguments(operation.name, content.side.name)
        if form in ("form", "multipart") and fields and content.side.schema:
            takes_others = invites_others(content.side.schema, (x.wire_name for x in fields))
            return route, list(_form_inputs(fields, files, body.required)), takes_others
        annotation = side and self.spelled.side(operation.name, side)
        whole = Argument(
            "", "body", annotation or _UNCHECKED[form], body.required, body.description
        )
        inputs = [_Input("body", "body", whole)]
        if side is None and (is_range or len(body.content) > 1 or content.syntax == "multipart"):
            listed = f"One of {', '.join(body.content)}."
            inputs.append(
                _Input("body", "media_type", Argument("", "media_type", "str", False, listed))
            )
        return route, inputs, False

    def _responses(
        self, operation: Operation, stem: str, streams: bool
    ) -> tuple[dict[str, RouteResponse], list[str]]:
        """What each status means, and the annotations of those that are results."""
        routes: dict[str, RouteResponse] = {}
        results: list[str] = []
        successes = _successes(operation)
        for status, response in operation.responses.items():
            is_result = status in successes
            contents = (
                []
                if operation.method == "HEAD" or status in ("204", "304")
                else response.content.values()
            )
            fitting = [x for x in contents if not is_result or _is_stream(x) == streams]
            if contents and not fitting:
                continue
            content = preferred(fitting, is_request=False)
            form = form_of(content, is_request=False) if content else None
            side = (
                content.side.name if content and form and has_usable_schema(content, form) else None
            )
            annotation = self._annotation(operation, side, form, is_item=is_result and streams)
            error = (
                None
                if is_result and status != "default"
                else f"{stem}Error" + status.replace("d", "D")
            )
            routes[status] = RouteResponse(
                side=side,
                form=form,
                media_type=content.media_type if content else "",
                error=error,
                is_result=is_result,
            )
            if is_result and not (streams and form is None):
                results.append(annotation)
            if error:
                description = f"{operation.name} answered {status}.\n\n{response.description}"
                self.errors.append(ErrorClass(error, annotation, description))
        if not successes:  # Nothing is promised, so any success will do.
            routes["2XX"] = RouteResponse(
                side=None, form="bytes", media_type="*/*", error=None, is_result=True
            )
        return routes, results or ["bytes"]

    def _annotation(
        self, operation: Operation, side: str | None, form: BodyForm | None, *, is_item: bool
    ) -> str:
        spell = self.spelled.item if is_item else self.spelled.side
        return (side and spell(operation.name, side)) or (_UNCHECKED[form] if form else "None")


def _route_parameters(operation: Operation) -> Iterator[tuple[str, RouteParameter]]:
    for each in operation.parameters.values():
        yield (
            each.side.name,
            RouteParameter(
                side=each.side.name,
                location=each.location,
                name=each.name,
                encoding=list(each.encoding),
                fields=_listed(each.encodings),
            ),
        )
    for name in _undeclared_variables(operation):
        yield (
            f"path {name}",
            RouteParameter(
                side=None, location="path", name=name, encoding=list(Encoding("simple")), fields={}
            ),
        )


def _undeclared_variables(operation: Operation) -> list[str]:
    """The specification forbids them, and real documents have them."""
    declared = {each.name for each in operation.parameters.values() if each.location == "path"}
    names = dict.fromkeys(TEMPLATE_VARIABLE.findall(operation.path))
    return [name for name in names if name not in declared]


def _is_callable(operation: Operation) -> bool:
    inputs = (side for side in operation.sides.values() if side.direction == "input")
    return operation.method != "*" and all(side.schema is not None for side in inputs)


def _is_sent(scheme: SecurityScheme) -> bool:
    """Digest and mutual TLS are a dialogue, which httpx's own `auth` and `verify` hold."""
    return bool(scheme.location) and scheme.scheme != "digest"


def _is_stream(content: Content) -> bool:
    return form_of(content, is_request=False) == "sequence"


def _successes(operation: Operation) -> Mapping[str, Response]:
    """A redirect or the default is the result only where nothing better is listed."""
    for start in ("2", "3", "default"):
        listed = {key: each for key, each in operation.responses.items() if key.startswith(start)}
        if listed:
            return listed
    return {}


def _ways_to_read(operation: Operation) -> list[bool]:
    """Whether each of its methods streams. It has two if it can answer either way."""
    contents = (x for response in _successes(operation).values() for x in response.content.values())
    return sorted(set(map(_is_stream, contents))) or [False]


def _form_inputs(
    fields: Iterable[Argument], files: Mapping[str, bool], is_required: bool
) -> Iterator[_Input]:
    for each in fields:
        if each.wire_name in files:
            each = each._replace(
                annotation="list[bytes | File]" if files[each.wire_name] else "bytes | File"
            )
        yield _Input(
            "form", each.wire_name, each._replace(is_required=each.is_required and is_required)
        )


def _named(inputs: list[_Input]) -> list[_Input]:
    """A name that several locations use says its location: `id_path`, `id_query`."""
    plain = [each.argument.wire_name for each in inputs]
    uses = Counter(plain)
    labels = [
        name if uses[name] == 1 or each.location == "body" else f"{name} {each.location}"
        for name, each in zip(plain, inputs, strict=True)
    ]
    names = python_names(labels)
    return [
        each._replace(argument=each.argument._replace(name=names[label]))
        for label, each in zip(labels, inputs, strict=True)
    ]


def _listed(encodings: Mapping[str, Encoding]) -> dict[str, list[Json]]:
    return {name: list(encoding) for name, encoding in encodings.items()}
