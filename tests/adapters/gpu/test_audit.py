import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stipula.adapters.gpu import audit, classify_workload, verify_audit_log
from stipula.errors import InputError, StipulaError
from tests.published_servers import python_package

LOG = Path(audit.DEFAULT_NAME)
SAMPLE = Path(__file__).parent / "samples" / "audit.jsonl"
WRITER = """
import sys
from pathlib import Path
from stipula.adapters.gpu import audit
{setup}
for number in range({count}):
    print(audit.append(Path(sys.argv[1]), {{"confidence": 1.0, "number": number}}), flush=True)
"""


def fill(count):
    return [audit.append(LOG, {"confidence": 1.0, "reasons": [f"é {n}"]}) for n in range(count)]


def start_writer(count, setup=""):
    command = [sys.executable, "-c", WRITER.format(count=count, setup=setup), LOG]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_stored_log_still_verifies():
    assert (verify_audit_log(log_file=SAMPLE).valid, audit.verify(SAMPLE).entries) == (True, 2)


def test_we_write_workloadtruths_log_byte_for_byte(shared_data):
    original = shared_data / "gpu" / "workloadtruth.log.jsonl"
    for line in original.read_text().splitlines():
        audit.append(LOG, {k: v for k, v in json.loads(line).items() if not k.endswith("_hash")})
    assert LOG.read_bytes() == original.read_bytes()
    assert verify_audit_log(log_file=original).entries == 5


def test_we_and_workloadtruth_take_turns_on_one_chain(monkeypatch):
    monkeypatch.syspath_prepend(python_package("workloadtruth-cli", "0.1.5"))
    from workloadtruth import audit_log as theirs

    Path("a.csv").write_text("t_s,uuid,util_pct\n0,GPU-é,0\n5,GPU-é,0\n", encoding="utf-8")
    classify_workload(backend="csv", path="a.csv", write_to_audit_log=True)
    fields = {"timestamp": 1.0, "gpu_index": 0, "workload_type": "IDLE", "confidence": 1.0}
    entry = theirs.build_entry(
        **fields, reasons=["≥"], features={"a": 1e-4}, prev_hash=theirs.last_hash(LOG)
    )
    theirs.append_entry(LOG, entry)
    last = classify_workload(backend="synthetic", interval_seconds=0, write_to_audit_log=True)
    assert theirs.verify_chain(LOG) == (True, verify_audit_log().message, 3)
    assert verify_audit_log().head_hash == last.head_hash == theirs.last_hash(LOG)
    assert json.loads(LOG.read_text().splitlines()[-1]).keys() == entry.to_dict().keys()


EDITS = {
    "changed": (lambda line: line.replace(b"1.0", b"0.5"), "entry_hash mismatch"),
    "retyped": (lambda line: line.replace(b"1.0", b"1"), "entry_hash mismatch"),
    "damaged byte": (lambda line: line.replace(b"reas", b"re\xffs"), "entry_hash mismatch"),
    "removed": (lambda line: b"", "prev_hash mismatch"),
    "shadowed key": (lambda line: b'{"confidence":0.1,' + line[1:], "duplicate key"),
    "not JSON": (lambda line: line[:30] + b"\n", "invalid JSON"),
    "not an object": (lambda line: b"[]\n", "not an audit entry"),
    "too deep": (lambda line: b"[" * 100_000 + b"\n", "nesting"),
    "too long": (lambda line: b" " * audit.MAX_ENTRY_BYTES + line, "limit"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_first_bad_line_is_named(edit):
    heads, (change, cause) = fill(4), EDITS[edit]
    lines = LOG.read_bytes().splitlines(keepends=True)
    LOG.write_bytes(b"".join([lines[0], b"\n", change(lines[1]), *lines[2:]]))
    found = verify_audit_log()
    assert (found.valid, found.first_bad_line, found.entries) == (False, 3, 1)
    assert found.head_hash == heads[0]
    assert found.message.startswith("line 3: ")
    assert cause in found.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_verifies(encoding):
    heads = fill(2)
    LOG.write_text(LOG.read_text(), encoding=encoding, newline="\r\n")
    assert verify_audit_log().head_hash == heads[1]


def test_a_log_in_utf_16_is_not_extended():
    fill(1)
    LOG.write_text(LOG.read_text(), encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        fill(1)
    assert verify_audit_log().valid


def test_a_missing_file_fails_and_an_empty_one_does_not():
    assert not verify_audit_log().valid
    assert not verify_audit_log(log_file=".").valid
    LOG.touch()
    assert verify_audit_log().valid


def test_an_expected_head_catches_truncation_but_allows_growth():
    heads = fill(3)
    assert verify_audit_log(expected_head_hash=heads[2].upper()).valid
    assert verify_audit_log(expected_head_hash=heads[1]).message.endswith("head is entry 2")
    LOG.write_text("".join(LOG.read_text().splitlines(keepends=True)[:2]))
    found = verify_audit_log(expected_head_hash=heads[2])
    assert (found.valid, found.entries) == (False, 2)
    assert "truncated" in found.message
    with pytest.raises(StipulaError, match="64 hexadecimal"):
        verify_audit_log(expected_head_hash="")


@pytest.mark.parametrize("kept", [1, 5, 60, -2])
@pytest.mark.parametrize("earlier", [0, 2])
def test_the_next_append_recovers_from_a_torn_entry(earlier, kept):
    fill(earlier + 1)
    *whole, last = LOG.read_bytes().splitlines(keepends=True)
    LOG.write_bytes(b"".join(whole) + last[:kept])
    assert "cut short" in verify_audit_log().message
    fill(1)
    assert LOG.read_bytes().startswith(b"".join(whole))
    assert (verify_audit_log().valid, verify_audit_log().entries) == (True, earlier + 1)


@pytest.mark.parametrize("torn", [b'{"timestamp": 17', b"\0" * 200], ids=["unsorted", "zeros"])
def test_the_next_append_recovers_from_what_other_crashes_leave(torn):
    fill(1)
    LOG.write_bytes(LOG.read_bytes() + torn)
    assert "the next append drops it" in verify_audit_log().message
    fill(1)
    assert (verify_audit_log().valid, verify_audit_log().entries) == (True, 2)


def test_an_entry_that_lacks_only_its_newline_is_kept():
    fill(2)
    LOG.write_bytes(LOG.read_bytes().rstrip())
    fill(1)
    assert (verify_audit_log().valid, verify_audit_log().entries) == (True, 3)


@pytest.mark.parametrize(
    "text", ["my notes", "my notes\n", '{"a": 1}', '{"a": 1}\n', "x" + "\n" * 2**21], ids=range(5)
)
def test_another_kind_of_file_is_left_alone(text):
    LOG.write_text(text)
    with pytest.raises(InputError, match="does not end in an audit entry"):
        fill(1)
    assert LOG.read_text() == text
    assert "drops it" not in verify_audit_log().message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_on():
    os.mkfifo(LOG)
    with pytest.raises(InputError, match="is not a file"):
        fill(1)


def test_processes_and_threads_keep_one_chain():
    writers = [start_writer(40) for _ in range(2)]
    for writer in writers:
        writer.stdout.readline()
    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, [10] * 4))
    for writer in writers:
        writer.communicate()
    assert (verify_audit_log().valid, verify_audit_log().entries) == (True, 120)


def test_a_killed_writer_loses_nothing_and_holds_no_lock():
    with start_writer(10**6) as writer:
        heads = [writer.stdout.readline() for _ in range(5)]
        writer.kill()
    fill(1)
    assert verify_audit_log(expected_head_hash=heads[-1]).valid


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
def test_a_full_disk_leaves_the_log_whole():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    heads, errors = start_writer(100, limit).communicate()
    assert "cannot be written" in errors
    found = verify_audit_log()
    assert (found.valid, found.head_hash) == (True, heads.split()[-1])
