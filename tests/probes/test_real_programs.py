"""Debian's optimised, stripped programs work as before with a probe in nearly every function."""

import shutil

import pytest
from probing import counts, coverage, instrument, listed
from support import run, waveprof

LUA = """
local t = {}
for i = 1, 300 do t[i] = tostring(i * 7919 % 101) end
table.sort(t)
print(table.concat(t, ","):gsub("1+", "x"), pcall(error, "boom"), ("%5.2f"):format(math.pi))
for word in coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) do print(word) end
"""
SQL = """
create table t(a, b);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 100)
insert into t select i % 7, printf('%04d', i) from n;
select a, count(*), max(b), json_group_array(b) from t group by a order by 2, 1;
"""
PYTHON = """
try: 1 / 0
except ZeroDivisionError as error: print(error)
print(sorted({str(i): i ** 20 for i in range(20)}.items()))
"""
COMMANDS = {
    "lua": ["/usr/bin/lua5.4", "-e", LUA],
    "sqlite": ["/usr/bin/sqlite3", "-box", ":memory:", SQL],
    "python": ["/usr/bin/python3", "-S", "-c", PYTHON],
}


@pytest.fixture(params=COMMANDS)
def command(request):
    words = COMMANDS[request.param]
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    return words


def test_at_launch(command):
    result = instrument(*command, flags=["--print-dir", "reports", "--print-format", "json"])
    assert result.stdout == run(*command).stdout
    patched, left = len(listed("instrumented")), len(listed("excluded"))
    assert patched / (patched + left) >= 0.99
    assert len(counts()) > 10


def test_rewritten(command):
    waveprof("instrument", "-o", "copy", "--", command[0])
    expected = run(*command).stdout
    assert run("./copy", *command[1:]).stdout == expected
    assert waveprof("record", "-d", "capture", "--", "./copy", *command[1:]).stdout == expected
    assert len(counts()) > 10


def test_with_loops_and_blocks_in_libraries_too(command):
    flags = ["-l", "--coverage", "basic_block", "-MI", "libsqlite3|libm.so", "--profile-only"]
    assert instrument(*command, flags=flags).stdout == run(*command).stdout
    assert any("[loop#" in name for name in counts())
    assert 0 < coverage()["summary"]["coverage"]["total"] < 1


def test_a_plan_is_kept_until_the_program_or_the_flags_change(cache):
    shutil.copy("/usr/bin/bash", "shell")

    def entries_after(*flags):
        result = instrument("./shell", "-c", "echo $((6 * 7))", flags=["--overwrite", *flags])
        assert result.stdout == "42\n"
        assert counts()["main"] == 1
        return {entry.name: entry.stat().st_ino for entry in cache.glob("*")}

    assert entries_after("--no-cache") == entries_after("-E", "^xmalloc$") == {}
    first = entries_after()
    assert entries_after() == first
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:5000])
    assert entries_after().keys() == first.keys()
    assert len(entries_after("--profile-only")) == 2
    shutil.copy("/usr/bin/bash", "shell")
    assert len(entries_after()) == 3
