"""The output of `nvidia-smi dmon`, `dcgmi dmon` and `nvidia-smi -l`."""

from pathlib import Path

import pytest

from stipula.adapters.gpu.telemetry.csv_log import read_log
from stipula.errors import InputError

SMI_DMON = """\
#Date       Time        gpu    pwr  gtemp     sm    mem     fb    smutil    mmaact      dram
#YYYYMMDD   HH:MM:SS    Idx      W      C      %      %     MB     GPM:%     GPM:%     GPM:%
 20260102   23:59:58      0    250     61     90     40  10240        81        42        30
 20260102   23:59:58      1      -     30      0      0      4         -         -         -
 20260103   00:00:00      0     80     55      0      0    512         0         0         0
 20260103   00:00:00      1      -     30      0      0      4         -         -         -
"""
DCGM_DMON = """\
#Entity   GRACT        SMACT        TENSO        DRAMA        POWER        FBUSD
ID                                                             W
GPU 1     0.000        N/A          N/A          N/A          N/A          4
GPU 0     0.900        0.810        0.420        0.300        250.000      10240
GPU-I 0   0.100        0.100        0.100        0.100        N/A          N/A
#Entity   GRACT        SMACT        TENSO        DRAMA        POWER        FBUSD
ID                                                             W
GPU 1     0.000        N/A          N/A          N/A          N/A          4
GPU 0     0.000        0.000        0.000        0.000        80.000       512
"""
BOX = """\
{date} 2026
+-----------------------------------------------------------------------------+
| NVIDIA-SMI 550.54       Driver Version: 550.54       CUDA Version: 12.4     |
|-------------------------------+----------------------+----------------------+
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
|                               |                      |               MIG M. |
|===============================+======================+======================|
|   0  NVIDIA A10          On   | 00000000:03:00.0 Off |                    0 |
| 77%   61C    P0   {0}W / 300W | {1}MiB / 23028MiB |    {2}%      Default |
|                               |                      |             Disabled |
+-------------------------------+----------------------+----------------------+
|   1  NVIDIA A10          On   | 00000000:AF:00.0 Off |                    0 |
| 30%   30C    P8   ERR! / 300W |      4MiB / 23028MiB |      0%      Default |
|                               |                      |                  N/A |
+-------------------------------+----------------------+----------------------+

+-----------------------------------------------------------------------------+
| Processes:                                                                  |
|    0   N/A  N/A      4242      C   python                           9000MiB |
+-----------------------------------------------------------------------------+
"""
SMI_LOOP = BOX.format(250, 10240, 90, date="Fri Jan  2 23:59:58")
SMI_LOOP += BOX.format(80, 512, 0, date="Sat Jan  3 00:00:00")
LOGS = {"smi dmon": SMI_DMON, "dcgmi dmon": DCGM_DMON, "smi -l": SMI_LOOP}
LOST = "Unable to determine the device handle for GPU 0000:AF:00.0: GPU is lost.\n"
FORMS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "from a web page": lambda text: text.replace(" ", "\xa0", 1),
    "under a prompt": lambda text: "$ ./log.sh\n\n" + text,
    "lost at the end": lambda text: text + LOST * 20,
}


def read(text):
    Path("gpu.log").write_bytes(text.encode())
    log = read_log(Path("gpu.log"), interval=2)
    return {gpu.number: readings for gpu, readings in log.items()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("tool", LOGS)
def test_each_tool_gives_the_same_readings(tool, form):
    log = read(FORMS[form](LOGS[tool]))
    assert [reading[1:4] for reading in log[0]] == [(90, 250, 10240), (0, 80, 512)]
    assert [reading[1:4] for reading in log[1]] == [(0, None, 4)] * 2
    assert log[0][1].seconds - log[0][0].seconds == 2


@pytest.mark.parametrize("text", [SMI_DMON, DCGM_DMON])
def test_profiling_counters_are_percentages(text):
    first = read(text)[0][0]
    assert (first.sm_active, first.tensor_active, first.dram_active) == pytest.approx((81, 42, 30))


@pytest.mark.parametrize("tool", LOGS)
def test_a_torn_line_spoils_only_itself(tool):
    text = LOGS[tool]
    tear = text.index("250") + 2
    log = read(text[:tear] + text[text.index("\n", tear) :])
    assert [reading.watts for reading in log[0]] == [80]
    assert len(log[1]) == 2


def test_a_row_that_lacks_its_start_is_not_read_as_another_gpu():
    row = "    0   250    61    90    40     0     0  1593  1410\n"
    log = read("# gpu   pwr gtemp    sm   mem   enc   dec  mclk  pclk\n" + row + row[11:] + row)
    assert {gpu: len(readings) for gpu, readings in log.items()} == {0: 2}


def test_a_list_of_processes_is_not_taken_for_a_log_of_gpus():
    with pytest.raises(InputError, match="has no header"):
        read("# gpu  pid  type  sm  mem  command\n  0  4242  C  90  40  python\n")
