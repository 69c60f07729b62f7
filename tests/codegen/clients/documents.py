"""Small OpenAPI documents, and a server that answers from a script."""

import httpx2

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TEXTS, FILE = {"type": "array", "items": TEXT}, {"type": "string", "format": "binary"}
DONE = {"204": {"description": ""}}


def parameter(location, name, schema, **fields):
    return {"in": location, "name": name, "schema": schema, "required": location == "path"} | fields


def contents(**schemas):
    """`text_plain=TEXT` gives the content of `text/plain`."""
    return {name.replace("_", "/", 1): {"schema": schema} for name, schema in schemas.items()}


def answering(content, **fields):
    return {"200": {"description": "", "content": content, **fields}}


def operation(name, *parameters, body=None, responses=DONE, **fields):
    sent = {"requestBody": {"required": True, "content": body}} if body else {}
    return (
        {"operationId": name, "parameters": [*parameters], "responses": responses} | sent | fields
    )


def document(paths, **fields):
    return {"openapi": "3.0.3", "info": {"title": "T", "version": "1"}, "paths": paths, **fields}


def reply(content=b"", media_type=None, status=200, **headers):
    if media_type:
        headers["content-type"] = media_type
    headers = {name.replace("_", "-"): text for name, text in headers.items()}
    if isinstance(content, bytes):
        return httpx2.Response(status, content=content, headers=headers)
    return httpx2.Response(status, json=content, headers=headers)


class Script(httpx2.MockTransport):
    """Gives or raises its answers in turn, and then 204. `sent` holds the requests."""

    def __init__(self, *answers):
        super().__init__(self._answer)
        self.answers, self.sent = list(answers), []

    def _answer(self, request):
        self.sent.append(request)
        answer = self.answers.pop(0) if self.answers else reply(status=204)
        if isinstance(answer, Exception):
            raise answer
        return answer

    @property
    def urls(self):
        return [str(request.url) for request in self.sent]
