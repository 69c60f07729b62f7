"""Cuts a perf.data file down to a size, since `perf record --max-size` overshoots by far.

The layout is that of the kernel's tools/perf/Documentation/perf.data-file-format.txt: a header,
the records, a table of feature sections, and those sections.
"""

import os
import struct
from pathlib import Path
from typing import BinaryIO

DATA_SECTION_AT = 40
FEATURE_BITS_AT = 72
FEATURE_BITS_SIZE = 32
SECTION = struct.Struct("=QQ")  # offset, size
RECORD_HEADER = struct.Struct("=IHH")  # type, misc, size


def shorten(path: Path, max_bytes: int) -> None:
    """Drop the last records until the file fits, or has none left."""
    with path.open("r+b") as file:
        excess = os.fstat(file.fileno()).st_size - max_bytes
        file.seek(DATA_SECTION_AT)
        start, size = SECTION.unpack(file.read(SECTION.size))
        kept = _measure_whole_records(file, start, size - excess)
        file.seek(FEATURE_BITS_AT)
        features = int.from_bytes(file.read(FEATURE_BITS_SIZE)).bit_count()
        file.seek(start + size)
        table = file.read(features * SECTION.size)
        sections = file.read()

        # The table and its sections move up to the last record that is kept.
        file.seek(start + kept)
        for offset, length in SECTION.iter_unpack(table):
            file.write(SECTION.pack(offset - (size - kept), length))
        file.write(sections)
        file.truncate()
        file.seek(DATA_SECTION_AT)
        file.write(SECTION.pack(start, kept))


def _measure_whole_records(file: BinaryIO, start: int, room: int) -> int:
    """Return the size of the first records that fit in `room`, which is too small for them all."""
    kept = 0
    while kept < room:
        file.seek(start + kept)
        _, _, size = RECORD_HEADER.unpack(file.read(RECORD_HEADER.size))
        if not 0 < size <= room - kept:
            break
        kept += size
    return kept
