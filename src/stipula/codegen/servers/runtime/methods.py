"""Finds the methods of a user's service, and checks at start-up that each can be called."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeAlias, TypeVar

from pydantic import MISSING, BaseModel

from ....runtime.serving.checking import CallViolation, InvalidCallError
from ...runtime.values import wire_names

logger = logging.getLogger("stipula.service")

# There are as many as Starlette has. A call through anyio's threads would cost twice as much.
_WORKERS = ThreadPoolExecutor(40, "service worker")
_Value = TypeVar("_Value")

MaybeAwaitable: TypeAlias = _Value | Awaitable[_Value]
"""What a plain method returns, or what an `async` one does."""


class BoundMethod:
    """One method of a service. Making this raises `TypeError` if it does not take `keywords`."""

    def __init__(
        self, service: object, name: str, keywords: Collection[str], *, takes_others: bool = False
    ) -> None:
        self.label = f"{type(service).__name__}.{name}"
        self.function: Callable[..., Any] = getattr(service, name)
        if getattr(self.function, "__isabstractmethod__", False):
            raise TypeError(f"{self.label} is not implemented")
        signature = inspect.signature(self.function)
        given = [*keywords, "any other keyword"] if takes_others else keywords
        try:
            signature.bind(**dict.fromkeys(given))
        except TypeError as error:
            wanted = ", ".join(given) or "no keywords"
            message = f"{self.label} does not fit the contract, which gives it {wanted}: {error}"
            raise TypeError(message) from None

        # What was not sent is left to the method's own default, and is otherwise `MISSING`.
        self._unsent: dict[str, Any] = {}
        for parameter in signature.parameters.values():
            if parameter.name in keywords and parameter.default is parameter.empty:
                self._unsent[parameter.name] = MISSING
        self.is_generator = inspect.isgeneratorfunction(self.function)
        self.is_generator |= inspect.isasyncgenfunction(self.function)
        self._is_async = inspect.iscoroutinefunction(self.function)

    def prepare(self, arguments: Mapping[str, Any]) -> Callable[[], Any]:
        return partial(self.function, **{**self._unsent, **arguments})

    async def call(self, arguments: Mapping[str, Any]) -> Any:
        """Call it. A plain method runs on a worker thread, so it may block."""
        if self._is_async:
            return await self.function(**{**self._unsent, **arguments})
        if self.is_generator:
            return self.prepare(arguments)()
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(_WORKERS, copy_context().run, self.prepare(arguments))
        if inspect.isawaitable(result):
            return await result
        return result


def require_instance(service: object, base: type) -> None:
    if not isinstance(service, base):
        raise TypeError(f"expected an instance of a subclass of Service, not {service!r}")


def spread_object(
    part: str,
    value: BaseModel | dict[str, Any],
    keywords: Mapping[str, str],
    *,
    takes_others: bool,
    also_taken: Collection[str] = (),
) -> dict[str, Any]:
    """Turn a checked object into keyword arguments. `keywords` has their names by wire name."""
    arguments: dict[str, Any] = {}
    if isinstance(value, BaseModel):
        others = value.model_extra or {}
        attributes = vars(value)
        for attribute, wire_name in wire_names(type(value)).items():
            if wire_name in keywords and attributes.get(attribute, MISSING) is not MISSING:
                arguments[keywords[wire_name]] = attributes[attribute]
    else:
        others = value
    if not takes_others:
        return arguments

    for key in others:
        # An undeclared key that is spelled like a keyword would reach it without being checked.
        if key in keywords.values() or key in also_taken or key == "self":
            violation = CallViolation(part, (key,), "reserved", "This name cannot be used")
            raise InvalidCallError([violation])
    return arguments | others
