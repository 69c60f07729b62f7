import pytest

from stipula.documents.format_numbers import check_format
from stipula.errors import InputError, Location


@pytest.mark.parametrize(
    ("number", "cause"),
    [(3, "has format 3.*upgrade Stipula"), *((bad, "positive") for bad in (0, True, "1", None))],
)
def test_a_newer_or_damaged_format_number_is_refused(number, cause):
    check_format(1, 2, Location("store"))
    with pytest.raises(InputError, match=f"^store: .*{cause}"):
        check_format(number, 2, Location("store"))
