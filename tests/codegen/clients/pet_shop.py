"""A FastAPI application, as its author would write it."""

from datetime import date
from typing import Annotated, Literal

from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from fastapi.security import APIKeyHeader, HTTPBasic, HTTPBasicCredentials, HTTPBearer
from pydantic import BaseModel, Field

app = FastAPI(generate_unique_id_function=lambda route: route.name)
calls = []


@app.middleware("http")
async def count_calls(request, call_next):
    calls.append(request.url.path)
    return await call_next(request)


class Pet(BaseModel):
    name: str = Field(min_length=1)
    kind: Literal["cat", "dog"]
    born: date | None = None
    tags: list[str] = Field(default=[], max_length=2)


class Problem(BaseModel):
    detail: str


@app.get("/pets")
def list_pets(
    tag: Annotated[list[str], Query()] = [],  # noqa: B006
    limit: Annotated[int, Query(le=50)] = 10,
    since: date | None = None,
    x_trace: Annotated[str, Header()] = "",
    session: Annotated[str, Cookie()] = "",
) -> list[Pet]:
    return [Pet(name=f"{limit} {x_trace} {session}", kind="cat", born=since, tags=tag)]


@app.post("/pets", status_code=201)
def add_pet(pet: Pet, key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]) -> Pet:
    return pet.model_copy(update={"name": f"{pet.name} for {key}"})


@app.get("/pets/{name}", responses={404: {"model": Problem}})
def get_pet(name: str) -> Pet:
    answers = {
        "newer": JSONResponse({"name": "Nemo", "kind": "fish", "fins": 5}),
        "broken": JSONResponse({"name": 7, "kind": "cat"}),
        "proxy": PlainTextResponse("Bad gateway", 502),
    }
    if name == "nobody":
        raise HTTPException(404, "No such pet")
    return answers.get(name) or Pet(name=name, kind="dog")


@app.delete("/pets/{name}", status_code=204, deprecated=True)
def remove_pet(name: str, token: Annotated[object, Depends(HTTPBearer())]) -> None:
    if token.credentials != "fresh":
        raise HTTPException(403)


@app.post("/login")
def login(
    user: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())],
    scope: Annotated[list[str], Form()],
    remember: Annotated[bool, Form()] = False,
) -> list[str]:
    return [user.username, user.password, *scope, str(remember)]


@app.post("/photos", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def mirror_photo(photo: UploadFile, caption: Annotated[str, Form(max_length=5)]):
    head = f"{photo.filename} {photo.content_type} {caption} ".encode()
    return Response(head + await photo.read(), media_type="image/png")
