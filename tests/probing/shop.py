"""A shop with planted faults, and its sound twin. Both publish the same contract.

Each fault is a row of `FAULTS` and one `if planted(...)`. No operation has two faults of one kind,
so a report's operation and kind say which fault was found.
"""

# A benchmark imports this, but like all tests it has no annotations.
# mypy: ignore-errors

import itertools
from collections.abc import Container
from datetime import UTC, date, datetime
from typing import Annotated, Literal

from fastapi import (
    Depends,
    FastAPI,
    Form,
    HTTPException,
    Path,
    Query,
    Request,
    Response,
    UploadFile,
)
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

TOKEN = "shop-keeper-9f3a71c2"

FAULTS = {
    "name beyond ASCII": ("POST /users", "server-error"),
    "age above its maximum": ("POST /users", "invalid-accepted"),
    "limit at its maximum": ("GET /users", "valid-refused"),
    "null role": ("GET /users/{user_id}", "invalid-body"),
    "null in an update": ("PATCH /users/{user_id}", "server-error"),
    "no credentials": ("DELETE /users/{user_id}", "credentials-ignored"),
    "yen on sale": ("POST /products", "server-error"),
    "empty name": ("POST /products", "invalid-accepted"),
    "sorting by rating": ("GET /products", "server-error"),
    "missing header": ("GET /products", "invalid-header"),
    "body of a 404": ("GET /products/{product_id}", "invalid-body"),
    "enum value": ("PUT /products/{product_id}", "valid-refused"),
    "deleted product": ("DELETE /products/{product_id}", "deleted-remains"),
    "quantity at its maximum": ("POST /orders", "server-error"),
    "time without a zone": ("GET /orders/{order_id}", "invalid-body"),
    "one variant": ("POST /orders/{order_id}/payments", "server-error"),
    "second cancellation": ("POST /orders/{order_id}/cancel", "undeclared-status"),
    "invoice as text": ("GET /orders/{order_id}/invoice", "undeclared-media-type"),
    "unknown order": ("DELETE /orders/{order_id}", "server-error"),
    "leap day": ("GET /reports/daily", "server-error"),
    "any token": ("GET /reports/summary", "credentials-ignored"),
    "empty query": ("GET /search", "server-error"),
    "header's type": ("GET /rates", "invalid-header"),
    "division by zero": ("GET /convert", "server-error"),
    "status outside its enum": ("GET /warehouses/{code}", "invalid-body"),
    "empty list": ("POST /notes", "server-error"),
    "unknown property": ("POST /notes", "invalid-accepted"),
    "huge id": ("GET /notes/{note_id}", "server-error"),
    "pattern": ("POST /coupons", "invalid-accepted"),
    "time zone": ("GET /events", "server-error"),
}


class Problem(BaseModel):
    detail: str


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class NewUser(Strict):
    name: str = Field(min_length=1, max_length=40)
    email: str = Field(pattern=r"^[a-z0-9]+@[a-z]+\.[a-z]+$")
    age: int = Field(30, ge=0, json_schema_extra={"maximum": 150})
    role: Literal["customer", "staff", "guest"] = "customer"


class User(BaseModel):
    id: int
    name: str
    email: str
    age: int
    role: str


class UserChange(Strict):
    name: str | None = Field(None, min_length=1, max_length=40)
    age: int | None = Field(None, ge=0, le=150)


class NewProduct(Strict):
    name: str = Field(max_length=60, json_schema_extra={"minLength": 1})
    price: float = Field(gt=0, le=10_000)
    currency: Literal["USD", "EUR", "GBP", "JPY"] = "USD"
    on_sale: bool = False
    status: Literal["draft", "listed", "archived"] = "draft"


class Product(BaseModel):
    id: int
    name: str
    price: float
    status: str


class Line(Strict):
    product_id: int
    quantity: int = Field(ge=1, le=99)


class NewOrder(Strict):
    user_id: int
    lines: list[Line] = Field(min_length=1, max_length=5)


class Order(BaseModel):
    id: int
    user_id: int
    state: Literal["open", "cancelled"]
    created_at: datetime


class Card(Strict):
    method: Literal["card"]
    last_digits: str = Field(pattern=r"^[0-9]{4}$")


class Transfer(Strict):
    method: Literal["transfer"]
    iban: str = Field(min_length=15, max_length=34)


class Voucher(Strict):
    method: Literal["voucher"]
    value: int = Field(ge=5, le=100, multiple_of=5)


class Payment(Strict):
    source: Annotated[Card | Transfer | Voucher, Field(discriminator="method")]


class Total(BaseModel):
    total: float


class Warehouse(BaseModel):
    code: str
    status: Literal["open", "full"]


class NewNote(Strict):
    model_config = ConfigDict(extra="allow", json_schema_extra={"additionalProperties": False})
    text: str = Field(max_length=200)
    labels: list[str] = Field(["misc"], max_length=4)


class Note(BaseModel):
    id: int
    text: str


class Coupon(Strict):
    code: str = Field(json_schema_extra={"pattern": "^[A-Z]{4}[0-9]{2}$"})


class NewBooking(BaseModel):
    room: Literal["small", "large"]
    starts_at: datetime
    ends_at: datetime
    guests: list[str] = Field([], max_length=3)


class Booking(BaseModel):
    id: int
    room: str


def problems(*statuses):
    return {status: {"model": Problem} for status in statuses}


def invalid(name, message):
    return RequestValidationError([{"loc": ["body", name], "msg": message, "type": "value_error"}])


def make_shop(faults: Container[str] = ()) -> FastAPI:
    """The shop, with the named faults planted. `app.state.tables` holds its records."""
    app = FastAPI(title="Shop", responses=problems(400))
    numbers = itertools.count(100)
    tables = app.state.tables = {
        "users": {1: {"id": 1, "name": "Old", "email": "o@x.io", "age": 70, "role": "staff"}},
        "products": {1: {"id": 1, "name": "Lamp", "price": 20.0, "status": "listed"}},
        "orders": {},
        "notes": {1: {"id": 1, "text": "Keep me"}},
        "bookings": {},
    }
    app.state.requests = []
    bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]

    def planted(name):
        assert name in FAULTS
        return name in faults

    def crash_if(name, condition):
        if planted(name) and condition:
            raise RuntimeError(name)

    def signed_in(credentials: bearer):
        if credentials is None or credentials.credentials != TOKEN:
            raise HTTPException(401, "Sign in first")

    def add(table, **fields):
        number = next(numbers)
        tables[table][number] = {"id": number, **fields}
        return tables[table][number]

    def find(table, number):
        if number not in tables[table]:
            raise HTTPException(404, "Not found")
        return tables[table][number]

    def count_requests(inner):
        async def counted(scope, receive, send):
            if scope["type"] == "http":
                target = f"{scope['path']}?{scope['query_string'].decode()}"
                app.state.requests.append((scope["method"], target))
            await inner(scope, receive, send)

        return counted

    app.add_middleware(count_requests)
    guarded = {"dependencies": [Depends(signed_in)]}

    @app.get("/health")
    async def health() -> dict[str, int]:
        return {"requests": len(app.state.requests)}

    @app.post("/users", status_code=201, responses=problems(409))
    async def create_user(user: NewUser) -> User:
        crash_if("name beyond ASCII", not user.name.isascii())
        if user.age > 150 and not planted("age above its maximum"):
            raise invalid("age", "Input should be less than or equal to 150")
        if any(user.email == other["email"] for other in tables["users"].values()):
            raise HTTPException(409, "This email is taken")
        return add("users", **user.model_dump())

    @app.get("/users")
    async def list_users(limit: Annotated[int, Query(ge=1, le=100)] = 20) -> list[User]:
        if planted("limit at its maximum") and limit == 100:
            raise invalid("limit", "Input should be less than 100")
        return list(tables["users"].values())[:limit]

    @app.get("/users/{user_id}", responses=problems(404))
    async def read_user(user_id: int) -> User:
        user = find("users", user_id)
        if planted("null role") and user["role"] == "guest":
            return JSONResponse(user | {"role": None})
        return user

    @app.patch("/users/{user_id}", responses=problems(401, 404), **guarded)
    async def change_user(user_id: int, change: UserChange) -> User:
        user = find("users", user_id)
        crash_if("null in an update", "name" in change.model_fields_set and change.name is None)
        user.update(change.model_dump(exclude_none=True))
        return user

    @app.delete("/users/{user_id}", status_code=204, responses=problems(401, 404))
    async def delete_user(user_id: int, credentials: bearer):
        if not planted("no credentials"):
            signed_in(credentials)
        del tables["users"][find("users", user_id)["id"]]

    def require_name(product):
        if not product.name:
            raise invalid("name", "String should have at least 1 character")

    @app.post("/products", status_code=201, responses=problems(401), **guarded)
    async def create_product(product: NewProduct) -> Product:
        crash_if("yen on sale", product.currency == "JPY" and product.on_sale)
        if not planted("empty name"):
            require_name(product)
        return add("products", **product.model_dump())

    count = {"X-Total-Count": {"required": True, "schema": {"type": "integer"}}}

    @app.get("/products", responses={200: {"headers": count}})
    async def list_products(
        response: Response,
        sort: Literal["name", "price", "newest", "rating"] = "name",
        status: Literal["draft", "listed", "archived"] | None = None,
    ) -> list[Product]:
        found = [one for one in tables["products"].values() if status in (None, one["status"])]
        crash_if("sorting by rating", sort == "rating" and found)
        if not (planted("missing header") and status == "archived"):
            response.headers["X-Total-Count"] = str(len(found))
        return found

    @app.get("/products/{product_id}", responses=problems(404))
    async def read_product(product_id: int) -> Product:
        if planted("body of a 404") and product_id not in tables["products"]:
            return JSONResponse({"error": "Not found"}, 404)
        return find("products", product_id)

    @app.put("/products/{product_id}", responses=problems(401, 404), **guarded)
    async def replace_product(product_id: int, product: NewProduct) -> Product:
        require_name(product)
        if planted("enum value") and product.status == "archived":
            raise invalid("status", "Input should be 'draft' or 'listed'")
        find("products", product_id).update(product.model_dump())
        return find("products", product_id)

    @app.delete("/products/{product_id}", status_code=204, responses=problems(401, 404), **guarded)
    async def delete_product(product_id: int):
        find("products", product_id)
        if not planted("deleted product"):
            del tables["products"][product_id]

    @app.post("/orders", status_code=201, responses=problems(404))
    async def create_order(order: NewOrder) -> Order:
        find("users", order.user_id)
        for line in order.lines:
            find("products", line.product_id)
            crash_if("quantity at its maximum", line.quantity == 99)
        moment = datetime(2025, 1, 1, tzinfo=UTC)
        return add("orders", user_id=order.user_id, state="open", created_at=moment)

    @app.get("/orders")
    async def list_orders(user_id: int | None = None) -> list[Order]:
        return [one for one in tables["orders"].values() if user_id in (None, one["user_id"])]

    @app.get("/orders/{order_id}", responses=problems(404))
    async def read_order(order_id: int) -> Order:
        order = find("orders", order_id)
        if planted("time without a zone"):
            return order | {"created_at": order["created_at"].replace(tzinfo=None)}
        return order

    @app.post("/orders/{order_id}/payments", responses=problems(404))
    async def pay(order_id: int, payment: Payment) -> Total:
        find("orders", order_id)
        crash_if("one variant", payment.source.method == "transfer")
        return Total(total=1)

    @app.post("/orders/{order_id}/cancel", responses=problems(404))
    async def cancel(order_id: int) -> Order:
        order = find("orders", order_id)
        if planted("second cancellation") and order["state"] == "cancelled":
            raise HTTPException(409, "It is cancelled already")
        order["state"] = "cancelled"
        return order

    @app.get("/orders/{order_id}/invoice", responses=problems(404))
    async def read_invoice(order_id: int) -> Total:
        find("orders", order_id)
        return PlainTextResponse("total: 1") if planted("invoice as text") else Total(total=1)

    @app.delete("/orders/{order_id}", status_code=204, responses=problems(404))
    async def delete_order(order_id: int):
        crash_if("unknown order", order_id not in tables["orders"])
        del tables["orders"][find("orders", order_id)["id"]]

    @app.get("/reports/daily")
    async def daily_report(day: date) -> Total:
        crash_if("leap day", (day.month, day.day) == (2, 29))
        return Total(total=0)

    @app.get("/reports/summary", responses=problems(401))
    async def summary(credentials: bearer) -> Total:
        if not (planted("any token") and credentials):
            signed_in(credentials)
        return Total(total=0)

    @app.get("/search")
    async def search(q: Annotated[str, Query(max_length=50)]) -> list[str]:
        crash_if("empty query", q == "")
        return []

    remaining = {"X-Remaining": {"schema": {"type": "integer"}}}

    @app.get("/rates", responses={200: {"headers": remaining}})
    async def rates(response: Response) -> dict[str, float]:
        response.headers["X-Remaining"] = "many" if planted("header's type") else "5"
        return {"EUR": 0.9}

    @app.get("/convert")
    async def convert(
        amount: Annotated[int, Query(ge=0, le=1000)], per: Annotated[int, Query(ge=-50, le=50)] = 1
    ) -> Total:
        crash_if("division by zero", per == 0)
        return Total(total=amount / (per or 1))

    @app.get("/warehouses")
    async def list_warehouses() -> list[str]:
        return ["north", "south", "east"]

    @app.get("/warehouses/{code}", responses=problems(404))
    async def read_warehouse(code: str) -> Warehouse:
        if code not in await list_warehouses():
            raise HTTPException(404, "Not found")
        if planted("status outside its enum") and code == "east":
            return JSONResponse({"code": code, "status": "flooded"})
        return Warehouse(code=code, status="open")

    @app.post("/notes", status_code=201)
    async def create_note(note: NewNote) -> Note:
        crash_if("empty list", not note.labels)
        if note.model_extra and not planted("unknown property"):
            raise invalid(min(note.model_extra), "Extra inputs are not permitted")
        return add("notes", text=note.text)

    @app.get("/notes/{note_id}", responses=problems(404))
    async def read_note(note_id: Annotated[int, Path(ge=1)]) -> Note:
        crash_if("huge id", note_id >= 2**63)
        return find("notes", note_id)

    @app.delete("/notes/{note_id}", status_code=204, responses=problems(404))
    async def delete_note(note_id: int):
        del tables["notes"][find("notes", note_id)["id"]]

    @app.delete("/notes", status_code=204)
    async def delete_all_notes():
        tables["notes"].clear()

    @app.post("/coupons")
    async def check_coupon(coupon: Coupon) -> Total:
        letters, digits = coupon.code[:4], coupon.code[4:]
        fits = len(coupon.code) == 6 and coupon.code.isascii() and digits.isdigit()
        if not (fits and letters.isalpha() and letters.isupper()) and not planted("pattern"):
            raise invalid("code", "String should match pattern")
        return Total(total=5)

    @app.get("/events")
    async def list_events(since: datetime | None = None) -> list[str]:
        crash_if("time zone", since is not None and since.utcoffset())
        return []

    @app.post("/bookings", status_code=201, responses=problems(409))
    async def create_booking(booking: NewBooking, request: Request, response: Response) -> Booking:
        if booking.ends_at.replace(tzinfo=None) <= booking.starts_at.replace(tzinfo=None):
            raise HTTPException(400, "The end must lie after the start")
        made = add("bookings", room=booking.room)
        response.headers["Location"] = f"{request.base_url}bookings/{made['id']}"
        return made

    @app.get("/bookings/{ref}", responses=problems(404))
    async def read_booking(ref: int) -> Booking:
        return find("bookings", ref)

    @app.delete("/bookings/{ref}", status_code=204, responses=problems(404))
    async def delete_booking(ref: int):
        del tables["bookings"][find("bookings", ref)["id"]]

    @app.post("/feedback")
    async def send_feedback(
        stars: Annotated[int, Form(ge=1, le=5)], comment: Annotated[str, Form()] = ""
    ) -> Total:
        return Total(total=stars)

    @app.post("/scans")
    async def scan(file: UploadFile) -> Total:
        return Total(total=len(await file.read()))

    return app


def faulty():
    return make_shop(FAULTS)


def sound():
    return make_shop()
