from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.telemetry import csv_log
from stipula.adapters.gpu.telemetry.csv_log import read_log
from stipula.errors import InputError
from tests.adapters.gpu.traces import bursts, decoding, idle, training

HEADER = "timestamp, utilization.gpu [%], power.draw [W], memory.used [MiB]\n"
ROWS = [
    "2026/01/02 23:59:58.500, 90 %, 250.25 W, 10240 MiB\n",
    "2026/01/02 23:59:59.500, 91 %, [N/A], 10240 MiB\n",
    "2026/01/03 00:00:00.500, 0 %, 80.50 W, 512 MiB\n",
]
CLEAN = HEADER + "".join(ROWS)
VALUES = [(0, 90, 250.25, 10240), (1, 91, None, 10240), (2, 0, 80.5, 512)]


def write(text, encoding="utf-8"):
    path = Path("gpu lög.csv")
    path.write_bytes(text.encode(encoding))
    return path


def values(readings):
    return [(round(r.seconds - readings[0].seconds, 3), *r[1:4]) for r in readings]


def with_times(*times):
    return HEADER + "".join(time + row[23:] for time, row in zip(times, ROWS, strict=True))


FORMS = {
    "clean": CLEAN,
    "nounits": CLEAN.replace(" %,", ",").replace(" W,", ",").replace(" MiB\n", "\n"),
    "not supported": CLEAN.replace("[N/A]", "[Not Supported]"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "repeated headers": "".join(HEADER + row for row in ROWS),
    "joined files": "".join("\ufeff" + HEADER + row for row in ROWS),
    "title and empty rows": "GPU utilisation, run 7\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "comment": CLEAN + "# job ended\n",
    "upper case": CLEAN.upper(),
    "tabs": CLEAN.replace(", ", "\t"),
    "semicolons": CLEAN.replace(", ", ";").replace(".25", ",25").replace(".50 ", ",50 "),
    "thousands": CLEAN.replace("10240 MiB", '"10,240 MiB"'),
    "dotted thousands": CLEAN.replace(", ", ";").replace("10240", "10.240"),
    "other units": CLEAN.replace("10240 MiB", "10 GiB").replace("80.50 W", "80500 mW"),
    "no last newline": CLEAN.rstrip(),
    "torn last row": CLEAN + "2026/01/03 00:00:01.500, 9",
    "torn in a unit": CLEAN + "2026/01/03 00:00:01.500, 9 %, 80.50 W, 512 M",
    "logger restarted": HEADER + ROWS[0] + ROWS[1][:26] + HEADER + ROWS[1] + ROWS[2],
    "lost at the end": CLEAN
    + "Unable to determine the device handle for GPU 0: Unknown Error\n" * 9,
    "lost between rows": HEADER + "GPU is lost.  Reboot the system\n".join(ROWS),
    "lost in a cell": CLEAN.replace("[N/A]", "[GPU is lost]"),
    "torn at its end": HEADER + ROWS[0] + ROWS[1][:27] + "\n" + ROWS[1] + ROWS[2],
    "torn at its start": HEADER + ROWS[0] + ROWS[1][30:] + ROWS[1] + ROWS[2],
    "two rows in one": HEADER + ROWS[0] + ROWS[1][:34] + ROWS[1] + ROWS[1] + ROWS[2],
    "zeros after a crash": HEADER + ROWS[0] + "\0" * 50 + "\n" + ROWS[1] + ROWS[2],
    "newest first": HEADER + "".join(reversed(ROWS)),
    "new column order": HEADER
    + ROWS[0]
    + "memory.used, power.draw.instant, timestamp, utilization.gpu\n"
    + "10240, N/A, 2026/01/02 23:59:59.5, 91\n512, 80.5, 2026/01/03 00:00:00.5, 0\n",
    "plain": "t_s,util_pct,mem_util_pct,mem_used_mib,power_w\n"
    "0,90,,10240,250.25\n1,91,,10240,\n2,0,,512,80.5\n",
    "no time": "utilization.gpu,power.draw,memory.used\n90,250.25,10240\n91,,10240\n0,80.5,512\n",
    "day first": with_times("02.01.2026 23:59:58", "02.01.2026 23:59:59", "03.01.2026 0:00:00"),
    "am and pm": with_times("1/2/26 11:59:58 PM", "1/2/26 11:59:59 PM", "1/3/26 12:00:00 AM"),
    "excel minutes": with_times("59:58.5", "59:59.5", "00:00.5"),
    "zones": with_times("2026-01-02T10:00:00Z", "2026-01-02T11:00:01+01:00", "2026-01-02 10:00:02"),
    "day numbers": with_times("46024.99997685", "46024.99998843", "46025"),
    "unix ms": with_times("1767398398000", "1767398399000", "1767398400000"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_readings(form):
    (readings,) = read_log(write(FORMS[form])).values()
    assert values(readings) == VALUES


def test_a_skipped_line_is_named_in_the_result():
    path = write(CLEAN + ROWS[2].replace("0 %", "lots") + "GPU is lost\n")
    result = classify_workload(backend="csv", path=path)
    (note,) = [clue.detail for clue in result.evidence if clue.signal == "skipped"]
    assert note.startswith("skipped 2 of the log's lines, first gpu lög.csv:5: utilization.gpu")


@pytest.mark.parametrize(
    ("separator", "watts", "memory", "expected"),
    [
        (";", "35.125", "400.000", (35.125, 400)),
        (";", "78.056", "4.000", (78.056, 4)),
        (";", "78,5", "4.000", (78.5, 4000)),
        (";", "78", "11.135", (78, 11_135)),
        (";", "1.200,5", "81.920,000", (1200.5, 81_920)),
        ("\t", "78,056", "400,000", (78.056, 400)),
        ("\t", "78,056", "9.000", (78.056, 9000)),
        ("\t", "78.5", "78,056", (78.5, 78_056)),
        ("\t", "1,200", "512.5", (1200, 512.5)),
        (",", '"78,056"', "512", (78.056, 512)),
        (",", "78", "4.125", (78, 4.125)),
        (",", "78", '"4,125"', (78, 4125)),
    ],
)
def test_a_mark_before_three_digits_is_read_in_the_light_of_the_log(
    separator, watts, memory, expected
):
    rows = [["t_s", "util_pct", "power_w", "mem_used_mib"], ["0", "5", watts, memory]]
    (readings,) = read_log(write("".join(separator.join(row) + "\n" for row in rows))).values()
    assert (readings[0].watts, readings[0].memory_mib) == expected


def test_utf_16_as_powershell_redirects_it():
    (readings,) = read_log(write(CLEAN.replace("\n", "\r\n"), "utf-16")).values()
    assert values(readings) == VALUES


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("index", "01"),
        ("uuid", ["GPU-b", "GPU-a"]),
        ("pci.bus_id", ["0000:17:00.0", "0000:65:00.0"]),
        ("name", ["NVIDIA L4", "NVIDIA A10"]),
        ("name", ["NVIDIA L4", "NVIDIA L4"]),
        ("pstate", ["P0", "P0"]),
    ],
)
def test_several_gpus_are_kept_apart(column, names):
    rows = [
        f"2026/01/02 10:00:0{second}.10{gpu}, {names[gpu]}, {90 * gpu} %\n"
        for second in range(6)
        for gpu in (0, 1)
    ]
    log = read_log(write(f"timestamp, {column}, utilization.gpu [%]\n" + "".join(rows)))
    found = {gpu.number: [r.utilization for r in readings] for gpu, readings in log.items()}
    assert found == {0: [0] * 6, 1: [90] * 6}


@pytest.mark.parametrize(("column", "value"), [("index", "0"), ("uuid", "GPU-a")])
def test_a_name_does_not_split_a_gpu_that_is_known_otherwise(column, value):
    rows = [f"{50 + n},{value},{name},{n}\n" for n, name in enumerate(["L4", "[N/A]", "NVIDIA L4"])]
    (readings,) = read_log(write(f"t_s,{column},name,util_pct\n" + "".join(rows))).values()
    assert [reading[:2] for reading in readings] == [(50, 0), (51, 1), (52, 2)]


def untimed(*gpus, cut=0):
    rows = [f"L4,{r.utilization},{r.watts}\n" for turn in zip(*gpus, strict=True) for r in turn]
    return write("name,utilization.gpu,power.draw\n" + "".join(rows[cut:]))


@pytest.mark.parametrize(
    "gpus",
    [
        [training(), idle()],
        [training(seconds=4), idle(seconds=4)],
        [bursts(), idle(), training()],
        [idle(60), idle(63, seed=1)],
        [*(training(seed=seed) for seed in range(7)), decoding()],
    ],
    ids=["two", "brief", "three", "alike", "eight"],
)
@pytest.mark.parametrize("cut", [0, 1])
def test_several_gpus_with_no_time_and_no_index_are_refused(gpus, cut):
    with pytest.raises(InputError, match=f"no time and no index.* every {len(gpus)} rows"):
        read_log(untimed(*gpus, cut=cut))


@pytest.mark.parametrize("shape", [training, decoding, idle])
@pytest.mark.parametrize("seconds", [10, 30, 300])
def test_one_gpu_needs_no_time_and_no_index(shape, seconds):
    for seed in range(5):
        (readings,) = read_log(untimed(shape(seconds=seconds, seed=seed))).values()
        assert len(readings) == seconds


def test_a_column_named_gpu_holds_the_index():
    log = read_log(write("t_s,gpu,util_pct\n0,5,90\n0,2,0\n1,5,91\n1,2,1\n"))
    assert {gpu.number: readings[1].utilization for gpu, readings in log.items()} == {2: 1, 5: 91}


@pytest.mark.parametrize(("gpus", "period", "query"), [(8, 1, 0.01), (4, 0.1, 0.002), (2, 5, 0.3)])
def test_turns_are_found_though_the_log_is_cut_at_both_ends_and_has_a_gap(gpus, period, query):
    starts = [turn * period + (600 if turn > 20 else 0) for turn in range(40)]
    rows = [f"{start + gpu * query:.3f},{gpu}\n" for start in starts for gpu in range(gpus)]
    log = read_log(write("t_s,util_pct\n" + "".join(rows[1:-1])))
    found = {gpu.number: [r.utilization for r in readings] for gpu, readings in log.items()}
    assert found == {gpu: [gpu] * 38 for gpu in range(gpus)}


def test_one_pause_of_a_fast_logger_does_not_make_several_gpus():
    times = [0.0, 0.1, 0.2, 0.7, 0.8, 0.9]
    (readings,) = read_log(write("t_s,util_pct\n" + "".join(f"{t},0\n" for t in times))).values()
    assert [reading.seconds for reading in readings] == times


def test_rows_that_were_written_twice_are_one_gpu():
    text = "t_s,util_pct\n" + "".join(f"{second},{second}\n" * 2 for second in range(4))
    (readings,) = read_log(write(text)).values()
    assert [reading.utilization for reading in readings] == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([0, 0.1, 0.2, 0.3, 0.4, 0.5], [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        ([50, 51, 52, 0, 1, 2], [0, 1, 2, 3, 4, 5]),
        ([0, 0, 1, 1, 2, 2], [0, 0.5, 1, 1.5, 2, 2.5]),
        ([7, 7, 7, 7], [0, 1, 2, 3]),
    ],
    ids=["ten a second", "clock set back", "coarse clock", "clock never moves"],
)
def test_times_are_put_in_order(times, expected):
    text = "t_s,index,util_pct\n" + "".join(f"{time},0,50\n" for time in times)
    (readings,) = read_log(write(text)).values()
    assert [row[0] for row in values(readings)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no header"),
        ("".join(ROWS), "without noheader"),
        (HEADER, "no readings"),
        (HEADER + ROWS[1].replace("91 %", "lots"), r"csv:2: utilization.gpu \[%\] is not a number"),
        (CLEAN + ROWS[1].replace("91 %", "191 %") * 4, "csv:5: .* is outside 0 to 100"),
        (HEADER + ROWS[1].replace("91 %", "91 W"), "csv:2: .* unknown unit"),
        (HEADER + ROWS[0].replace("250.25", "1e999"), "csv:2: .* is outside"),
        (CLEAN.replace("[W]", "[hp]"), "csv:1: .* unknown unit"),
        (CLEAN + ROWS[0].replace(".25", ",25") * 4, "csv:5: the header has 4 columns, but .* 5"),
        (HEADER + "Unable to determine the device handle\n", "csv:2: the header has 4 columns"),
        ("t_s;util_pct;memory.used\n0;0;4.000\n", "csv:2: memory.used .* decimals or thousands"),
        ("t_s,util_pct\n0,0\n0,90\n1,0\n1,90\n2,0\n2,90\n", "add an index column"),
        ("index,util_pct\n" + "".join(f"{row},0\n" for row in range(300)), "more than 256 GPUs"),
        ("util_pct\n1" + " " * 100_000 + "1\n", "is not a number"),
        ("util" + "(" * 100_000 + "\n", "has no header"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        read_log(write(text))


def test_a_missing_file_a_folder_and_a_huge_file_are_refused():
    with write(CLEAN).open("ab") as file:
        file.truncate(csv_log.MAX_LOG_BYTES + 1)
    for name, message in {"no": "does not exist", ".": "not a file", file.name: "limit"}.items():
        with pytest.raises(InputError, match=message):
            read_log(Path(name))


def test_too_many_lines_are_refused(monkeypatch):
    monkeypatch.setattr(csv_log, "MAX_LINES", 4)
    assert read_log(write(CLEAN))
    with pytest.raises(InputError, match="limit of 4 lines"):
        read_log(write(CLEAN + ROWS[0]))


CELLS = ["0", "1", "50", "99.5", "-1", "1e300", "[N/A]", "", '"', "1,5", "10:00", "1.2.3", "\0"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(CELLS[:4] * 20 + CELLS), min_size=4, max_size=4)))
def test_any_rows_give_a_result_or_a_message(rows):
    path = write(HEADER + "\n".join(map(",".join, rows)))
    with suppress(InputError):
        assert 0 <= classify_workload(backend="csv", path=path).confidence < 1


@pytest.mark.parametrize(
    ("pattern", "rows", "watts"),
    [("mertside*", 534, 33.13), ("qwenasr*", 154, 21.95), ("seaa*", 417, 23.19)],
)
def test_real_logs_are_read_whole(shared_data, pattern, rows, watts):
    (path,) = (shared_data / "gpu" / "raw").glob(pattern)
    (readings,) = read_log(path).values()
    assert (len(readings), readings[0].watts) == (rows, watts)


@pytest.mark.parametrize(
    ("name", "gpus", "rows", "last"),
    [
        ("goes-stats.csv", 8, 39, (77, None, 9414)),
        ("migprof-dcgm.csv", 1, 39, (46.3, None, 2164)),
        ("xview-t4a-torn.csv", 1, 38, (0, 33.79, 5052)),
    ],
)
def test_logs_as_their_authors_saved_them(shared_data, name, gpus, rows, last):
    log = read_log(shared_data / "gpu" / "more" / "raw" / name)
    assert [len(readings) for readings in log.values()] == [rows] * gpus
    assert next(iter(log.values()))[-1][1:4] == pytest.approx(last)
