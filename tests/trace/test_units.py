from support import PROGRAMS, run


def test_the_store_and_the_linker():
    assert "[  PASSED  ]" in run(PROGRAMS / "trace-unit-tests", "--gtest_brief=1").stdout
