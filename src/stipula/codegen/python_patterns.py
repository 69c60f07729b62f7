"""Translates patterns that are written for Python's `re`, and that ECMA-262 does not compile.

Django, FastAPI and FastMCP publish their patterns as they are. The linker reports each as a defect
and sets it aside. Models still enforce what such a pattern plainly means.
"""

import re

from stipula.contract.model import Defect
from stipula.schema.loose_patterns import usable_pattern

# A class or another escape is matched too, so that nothing inside it is replaced.
_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?P<|\(\?P=(?P<group>\w+)\)", re.DOTALL)
_SPELLINGS = {r"\A": "^", r"\Z": "$", r"\z": "$", "(?P<": "(?<"}


def translate_python_pattern(pattern: object) -> str | None:
    """Return the ECMA-262 pattern that means the same, or None if none is found."""
    if not isinstance(pattern, str):
        return None
    return usable_pattern(_PART.sub(_respell, pattern))


def is_python_pattern(defect: Defect) -> bool:
    """Tell whether a defect is only a pattern that can be translated."""
    is_pattern = defect.place.pointer.endswith("/pattern")
    return is_pattern and translate_python_pattern(defect.place.value) is not None


def _respell(part: re.Match[str]) -> str:
    if part["group"]:
        return rf"\k<{part['group']}>"
    return _SPELLINGS.get(part[0], part[0])
