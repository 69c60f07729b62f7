"""The library as a guest in someone else's process, such as a web server."""

import gc
import json
import logging
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import stipula
from stipula.documents import limits
from stipula.stack import cached_property, stack_safe
from tests.compare.building import INTEGER, STRING, record, ref, variant

NUMBER = {"type": "number"}
PYTHONS_DEFAULT_LIMIT = 1000
SETTERS = {
    *(sys.setrecursionlimit, sys.setswitchinterval, sys.set_int_max_str_digits),
    *(gc.disable, gc.enable, gc.freeze, gc.set_threshold),
    *(threading.stack_size, os.chdir, os.umask, os.putenv, os.unsetenv),
    *(signal._signal.signal, warnings._filters_mutated),
}


@pytest.fixture(autouse=True)
def default_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(PYTHONS_DEFAULT_LIMIT)
    yield
    sys.setrecursionlimit(before)


@contextmanager
def watching():
    """Notes each call of a setter, by any name and from any thread, even if it is undone."""
    calls = []

    def notice(frame, event, function):
        if event == "c_call" and id(function) in watched:
            calls.append(f"{function.__name__} in {frame.f_code.co_filename}")

    def state():
        return [*sys.path], [*logging.root.handlers], logging.root.level, sys.stdout, sys.stderr

    watched, before = set(map(id, SETTERS)), state()
    threading.setprofile(notice)
    sys.setprofile(notice)
    try:
        yield calls
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert state() == before


def tree(leaf):
    leaves = variant("leaf", "size", size=leaf, code=STRING | {"pattern": "^[a-z]{2}$"})
    forks = variant("fork", "children", children={"type": "array", "items": ref("Node")})
    return ref("Node") | {"$defs": {"Node": {"oneOf": [leaves, forks]}}}


def use_everything(folder):
    folder.mkdir(exist_ok=True)
    old = folder / "old.yaml"
    old.write_text(json.dumps(tree(NUMBER)))
    report = stipula.diff(stipula.load(old), tree(INTEGER))
    stipula.generate(old, folder / "models")
    with pytest.raises(stipula.StipulaError, match="not a valid"):
        stipula.diff({"type": "text"}, {})
    code = {path.name: path.read_text() for path in (folder / "models").glob("*.py")}
    return [(one.id, one.message, one.witness) for one in report.findings], code


def test_the_watcher_sees_a_change_that_is_undone():
    with watching() as calls, warnings.catch_warnings():
        gc.disable()
        gc.enable()
    assert {call.split()[0] for call in calls} == {"_filters_mutated", "disable", "enable"}


def test_no_entry_changes_the_process(tmp_path):
    use_everything(tmp_path / "imports")
    with watching() as calls:
        use_everything(tmp_path / "watched")
    assert calls == []


def test_threads_get_what_one_alone_gets(tmp_path):
    expected = use_everything(tmp_path / "alone")
    shared = stipula.load(tree(NUMBER)), stipula.load(tree(INTEGER))
    report = stipula.diff(*shared).to_dict()

    def request(number):
        return use_everything(tmp_path / str(number)), stipula.diff(*shared).to_dict()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(request, range(6), timeout=120)) == [(expected, report)] * 6
    finally:
        sys.setswitchinterval(interval)


def test_two_threads_may_each_need_the_property_that_the_other_computes():
    both = threading.Barrier(2, timeout=30)

    class Shared:
        @cached_property
        def value(self):
            return both.wait()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: Shared().value, range(2))) == [0, 1]


def test_errors_pass_through_a_deep_stack_and_endless_recursion_ends():
    @stack_safe
    def descend(depth):
        return descend(depth - 1) if depth else 1 / 0

    with pytest.raises(ZeroDivisionError):
        descend(5000)
    with pytest.raises(RecursionError):
        descend(-1)


def nested(wrap, leaf, times):
    for _ in range(times):
        leaf = wrap(leaf)
    return leaf


def chain(wrap, leaf, length, levels):
    links = {f"d{n}": nested(wrap, ref(f"d{n + 1}"), levels) for n in range(length - 1)}
    return ref("d0") | {"$defs": links | {f"d{length - 1}": leaf}}


def in_items(inner):
    return {"type": "array", "items": inner}


def in_property(inner):
    return record(a=inner)


def in_union(inner):
    return {"anyOf": [inner, {"type": "null"}]}


def in_place(inner):
    return {"allOf": [inner]}


def twice_negated(inner):
    return {"not": {"not": inner}}


NESTING, LENGTH = limits.MAX_NESTING, limits.MAX_REFERENCE_CHAIN
LEVELS = limits.MAX_CHAIN_NESTING // LENGTH
AT_THE_LIMITS = {
    "nested items": lambda leaf: nested(in_items, leaf, NESTING - 1),
    "nested properties": lambda leaf: nested(in_property, leaf, NESTING // 2 - 1),
    "nested unions": lambda leaf: nested(in_union, leaf, NESTING // 2 - 1),
    "nested negations": lambda leaf: nested(twice_negated, leaf, NESTING // 2 - 1),
    "nested constant": lambda leaf: leaf | {"default": nested(lambda x: {"a": x}, 1, NESTING - 1)},
    "nested pattern": lambda leaf: leaf | {"pattern": "(a" * 30 + ")?" * 30},
    "chain of properties": lambda leaf: chain(in_property, leaf, LENGTH, 1),
    "chain in place": lambda leaf: chain(in_place, leaf, LENGTH, LEVELS),
    "chain of deep items": lambda leaf: chain(in_items, leaf, LENGTH, LEVELS),
}


def from_a_deep_stack(job, frames=PYTHONS_DEFAULT_LIMIT - 150):
    return from_a_deep_stack(job, frames - 1) if frames else job()


@pytest.mark.parametrize("name", AT_THE_LIMITS)
def test_input_at_the_limits_works_for_a_caller_with_little_stack_left(name, tmp_path):
    wide, narrow = AT_THE_LIMITS[name](NUMBER), AT_THE_LIMITS[name](INTEGER)

    def job():
        stipula.generate(wide, tmp_path)
        report = stipula.diff(wide, narrow)
        return [(one["direction"], one["verdict"]) for one in report.to_dict()["findings"]]

    assert from_a_deep_stack(job) == [("input", "breaking")]
    assert any(tmp_path.glob("*.py"))


def test_a_property_that_holds_the_longest_chain_may_come_and_go():
    deep = chain(in_items, NUMBER, LENGTH - 1, LEVELS)
    with_it = record(a={"$ref": deep["$ref"]}) | {"$defs": deep["$defs"]}
    report = from_a_deep_stack(lambda: stipula.diff(with_it, record(), direction="input").to_dict())
    assert [one["rule"] for one in report["findings"]] == ["input-property-removed"]


@pytest.mark.parametrize(
    ("schema", "limit"),
    [
        (nested(in_items, NUMBER, NESTING), NESTING),
        (nested(in_items, NUMBER, 5000), NESTING),
        (chain(in_items, NUMBER, LENGTH + 1, 1), LENGTH),
        (chain(in_items, NUMBER, LENGTH, LEVELS + 1), LENGTH),
    ],
    ids=["nesting", "far deeper nesting", "references", "levels"],
)
def test_input_past_the_limits_gets_its_error(schema, limit):
    with pytest.raises(stipula.StipulaError, match=f"limit of {limit}"):
        from_a_deep_stack(lambda: stipula.load(schema))
