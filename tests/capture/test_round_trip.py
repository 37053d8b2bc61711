import pytest
from support import PROGRAMS, run


@pytest.mark.parametrize("seed", range(6))
def test_random_rows_come_back_bit_for_bit(seed):
    assert run(PROGRAMS / "packed-round-trip", seed).stdout == "13 tables equal\n"
