"""Output of perf that needs other hardware, or luck, to come about."""

from stipula.adapters.perf.counters import parse_counters
from stipula.adapters.perf.events import is_hardware
from stipula.adapters.perf.symbols import Profile
from stipula.adapters.perf.waits import Trace


def summary_of(tally, text):
    for line in text.split("\n"):
        tally.read(line)
    return tally.summarise()


def test_counters():
    text = """# started on Fri Aug 28 10:00:00 2026

122.68;msec;task-clock;122683590;100.00;0.590;CPUs utilized
9007199254;;cpu_core/cycles/u;61000000;49.73;;
;;;;;0.31;stalled cycles per insn
<not counted>;;cpu_atom/cycles/u;0;0.00;;
<not supported>;;cache-misses;0;100.00;;
"""
    assert [tuple(counter.model_dump().values()) for counter in parse_counters(text)] == [
        ("task-clock", "counted", 122.68, "msec", 100),
        ("cpu_core/cycles/u", "counted", 9007199254, None, 49.73),
        ("cpu_atom/cycles/u", "not_counted", None, None, None),
        ("cache-misses", "not_supported", None, None, None),
    ]


def test_hardware_events_are_known_under_the_names_that_perf_gives_them():
    assert all(is_hardware([name]) for name in ("cycles:u", "cpu_core/cycles/", "branch-misses"))
    assert not is_hardware(["cpu-clock:u", "context-switches", "syscalls:sys_enter_futex"])


def test_symbols_are_ranked_by_period_whatever_their_spelling():
    text = """\
       100      55d31afa0185 add (/opt/app (old)/run)
       100      55d31afa0186 add (/opt/app (old)/run)
       700      7f00000000a0 std::function<void (int)>::operator()(int) const (/lib/a.so (deleted))
       100  ffffffff823e9b3e [unknown] ([unknown])"""
    summary = summary_of(Profile(), text)
    assert summary.samples == 4
    assert [tuple(symbol.model_dump().values()) for symbol in summary.top_symbols] == [
        ("std::function<void (int)>::operator()(int) const", "/lib/a.so (deleted)", 1, 70),
        ("add", "/opt/app (old)/run", 2, 20),
        ("[unknown]", "[unknown]", 1, 10),
    ]


SWITCHES = """\
pool 1 7 1.000000000: PERF_RECORD_SWITCH IN
pool 1 7 1.001000000: context-switches:
\t           cf545 read
\t            11d6 serve

main 8 1.001500000: context-switches:
\t            1200 compute

pool 1 7 1.002000000: PERF_RECORD_SWITCH OUT
main 8 1.002000000: PERF_RECORD_SWITCH OUT preempt
main 8 1.003000000: PERF_RECORD_SWITCH IN
main 8 1.004000000: PERF_RECORD_SWITCH OUT
pool 1 7 1.009000000: PERF_RECORD_SWITCH IN"""


def test_waits_by_stack():
    summary = summary_of(Trace(by_thread=False), SWITCHES)
    assert (summary.count, summary.total_ms) == (3, 13)
    assert [(wait.cause, wait.stack, wait.total_ms) for wait in summary.top_waits] == [
        ("blocked", ["read", "serve"], 7),
        ("blocked", [], 5),
        ("preempted", ["compute"], 1),
    ]


def test_waits_by_thread():
    waits = summary_of(Trace(by_thread=True), SWITCHES).top_waits
    assert [wait.thread for wait in waits] == ["pool 1 (7)", "main (8)", "main (8)"]


def test_a_futex_call_that_only_wakes_is_no_wait():
    text = """\
main 8 1.000000000:  syscalls:sys_exit_futex:
main 8 1.001000000: syscalls:sys_enter_futex:
\t            1200 take

main 8 1.004000000:  syscalls:sys_exit_futex:
\t            1200 take

main 8 1.009000000:  syscalls:sys_exit_futex:"""
    (wait,) = summary_of(Trace(by_thread=False), text).top_waits
    assert (wait.cause, wait.stack, wait.count, wait.total_ms) == ("lock", ["take"], 1, 3)
