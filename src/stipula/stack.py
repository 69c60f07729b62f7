"""Lets our code recurse deeply without raising the recursion limit, which is the host's to set.

Python counts frames for each thread. So a call that finds its stack deep carries on in a new
thread, while the old one waits for it. Usual input never goes that deep.
"""

import contextvars
import functools
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

# Python allows 1,000 frames. The rest are left for calls through C, and for code that recurses
# into one value.
_FRAMES_PER_THREAD = 200
_MOST_THREADS = 150
_threads = contextvars.ContextVar("stipula_threads", default=0)


def stack_safe(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Give `function` room to recurse, however deep its caller is.

    It belongs on each entry to the library, and on one function of each recursion that follows
    references. That function must be no generator, and no lock may be held around it.
    """

    @functools.wraps(function)
    def with_room(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        try:
            sys._getframe(_FRAMES_PER_THREAD)
        except ValueError:
            pass  # the stack is not that deep
        else:
            return _on_new_stack(functools.partial(function, *arguments, **keywords))
        return function(*arguments, **keywords)

    return with_room


def _on_new_stack(call: Callable[[], _T]) -> _T:
    if _threads.get() >= _MOST_THREADS:
        raise RecursionError("maximum recursion depth exceeded")
    results: list[_T] = []
    errors: list[BaseException] = []

    def run() -> None:
        _threads.set(_threads.get() + 1)
        try:
            results.append(call())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


class cached_property(functools.cached_property[_T]):  # noqa: TID251
    """A cached property without a lock.

    Python 3.11's own takes one lock for all instances, on which two threads can deadlock.
    """

    if not TYPE_CHECKING:  # type checkers keep the overloads of the base

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
