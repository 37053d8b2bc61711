"""Real programs of many kinds give the same output and status, bare and recorded."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, run, summary

SOURCES = Path(__file__).parent / "programs"
PYTHON = sys.executable
NUMBERS = "seq 300000"

# Scripts, by the program that each needs.
SCRIPTS = {
    "awk": f"{NUMBERS} | awk '{{ sum += $1 % 7 }} END {{ print sum }}'",
    "bash": "bash -c 'trap \"echo trapped\" USR1; kill -USR1 $$; sleep 9 & kill $!; wait $!'",
    "busybox": f"{NUMBERS} | busybox sh -c 'busybox sort -r | busybox md5sum'",
    "cc": f"cc -O2 -S -o - {SOURCES}/busy.c",
    "cmake": "echo 'math(EXPR x 6*7)\nmessage(FATAL_ERROR ${x})' > s.cmake; cmake -P s.cmake",
    "dd": "dd if=/dev/zero bs=32M count=4 status=none | cksum",
    "diff": "seq 20000 > a; seq 2 3 20000 > b; diff a b",
    "env": "env -i A=1 env",
    "faketime": "faketime '2020-01-01 12:00' date +%F",
    "find": "mkdir -p a/b; touch a/x a/b/y; find a -type f -exec echo {} ';' | sort",
    "flock": "flock lock flock -n lock true",
    "gdb": "gdb -nx -q -batch -ex run -ex 'quit $_exitcode' --args sh -c 'exit 3' >/dev/null 2>&1",
    "git": "git init -q; seq 9999 > a; git add -A; git write-tree; git status --short",
    "gzip": f"{NUMBERS} | gzip -n | cksum",
    "head": "yes | head -n 3",
    "ls": "ls /proc/self/fd",
    "lua5.4": "lua5.4 -e 'local s = 0 for i = 1, 5e6 do s = s + i % 3 end print(s) os.exit(2)'",
    "make": "printf 'all: a b\\n\\tfalse\\na b:\\n\\t@touch $@' > Makefile; make -j2",
    "node": "node -e 'console.log(child_process.execSync(\"seq 9999\").length); process.exit(4)'",
    "nohup": "nohup sh -c 'kill -HUP $$; echo alive'",
    "openssl": f"{NUMBERS} | openssl enc -aes-128-ctr -K {'1' * 32} -iv {'2' * 32} | cksum",
    "perl": "perl -e '$SIG{ALRM} = sub { die qq(late\\n) }; kill ALRM, $$; 1 while 1'",
    "setsid": "setsid -w sh -c 'exit 5'",
    "sh": "sh -c 'ulimit -c 0; kill -SEGV $$'",
    "sort": f"{NUMBERS} | sort --parallel=2 -S 1M -T . -r | cksum",
    "sqlite3": "sqlite3 a.db 'create table t as select * from generate_series(1, 200000); "
    "select sum(value) from t'",
    "stdbuf": "stdbuf -o0 seq 3",
    "strace": "strace -o log -e trace=exit_group true; cat log",
    "tar": "seq 99999 > a; tar czf a.tgz a; tar xzOf a.tgz | cksum",
    "timeout": "timeout 0.1 sleep 100",
    "valgrind": "valgrind -q --error-exitcode=9 /bin/echo hello",
    "xargs": "seq 12 | xargs -P4 -n1 echo | sort -n",
    "xz": f"{NUMBERS} | xz -T2 -1 --block-size=500000 | xz -d | cksum",
    "zstd": f"{NUMBERS} | zstd -T2 | zstd -d | cksum",
}
PYTHON_PROGRAMS = {
    "asyncio": """
import asyncio
async def main():
    child = await asyncio.create_subprocess_exec("seq", "3")
    print(await asyncio.gather(child.wait(), asyncio.sleep(0.01, "slept")))
asyncio.run(main())
""",
    "pool": """
import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool: print(sum(pool.map(abs, range(999))))
""",
    "own profiling timer": """
import signal, sys
signal.signal(signal.SIGPROF, lambda *_: sys.exit("ticked"))
signal.setitimer(signal.ITIMER_PROF, 0.05)
while True: pass
""",
    "signal state": """
import signal
print(signal.pthread_sigmask(signal.SIG_BLOCK, []), [signal.getsignal(n) for n in range(3, 32)])
""",
}
# The compiler's command, and what the program's parent sets.
BUILDS = {
    "static": ("cc -static busy.c", ""),
    "confined": ("cc confined.c", ""),
    "musl": ("musl-gcc busy.c", ""),
    "asan": ("cc -fsanitize=address busy.c", "ASAN_OPTIONS=detect_leaks=0"),
    "asan with its own defaults": (
        "cc -fsanitize=address -DSANITIZER_DEFAULTS busy.c",
        "ASAN_OPTIONS=detect_leaks=0",
    ),
    "lsan": ("cc -fsanitize=leak busy.c", "LSAN_OPTIONS=exitcode=7"),
    "tsan": ("cc -fsanitize=thread busy.c", "TSAN_OPTIONS=halt_on_error=1"),
    "ubsan": ("cc -fsanitize=undefined busy.c", "UBSAN_OPTIONS=halt_on_error=1"),
}


def outcome(folder, *command):
    Path(folder).mkdir()
    result = run(*command, status=None, cwd=folder, stdin=subprocess.DEVNULL)
    return result.returncode, result.stdout, result.stderr


def check_same(script):
    """Returns the output."""
    command = ["sh", "-c", f"{script}\nexit $?"]
    record = [WAVEPROF, "record", "-q", "-d", "capture", "--"]
    bare = outcome("bare", *command)
    assert bare[0] not in (126, 127), bare
    assert outcome("perf", *record, *command) == bare
    assert outcome("ptrace", PROGRAMS / "host-without-perf", *record, *command) == bare
    assert summary("perf/capture")["processes"] >= 2
    return bare[1]


def need(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize("program", SCRIPTS)
def test_a_tool(program):
    need(program)
    check_same(SCRIPTS[program])


@pytest.mark.parametrize("name", PYTHON_PROGRAMS)
def test_a_python_program(name):
    Path("program.py").write_text(PYTHON_PROGRAMS[name])
    check_same(f"{PYTHON} -u ../program.py")


@pytest.mark.parametrize("name", BUILDS)
def test_a_child_that_is_built_another_way(name):
    compile_command, variables = BUILDS[name]
    need(compile_command.split()[0])
    run(*compile_command.split(), "-pthread", "-o", Path("busy").resolve(), cwd=SOURCES)
    assert check_same(f"{variables} ../busy") == "done\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot takes root")
def test_a_child_that_cannot_reach_the_agent():
    echo = shutil.which("echo")
    for path in echo, *re.findall(r"/\S+", run("ldd", echo).stdout):
        run("cp", "--parents", "--dereference", path, ".")
    assert check_same(f"chroot .. {echo} done") == "done\n"


def test_what_a_confined_program_cannot_record_is_counted():
    run("cc", "-fPIC", "-o", "confined", SOURCES / "confined.c")
    run(WAVEPROF, "record", "-d", "capture", "./confined")
    assert summary("capture")["loss"]["dropped_records"] >= 2000


def test_a_leak_checker_is_left_its_threads_where_sampling_would_trace_them():
    run("cc", "-fsanitize=leak", "-pthread", "-o", "busy", SOURCES / "busy.c")
    run(PROGRAMS / "host-without-perf", WAVEPROF, "record", "-d", "capture", "./busy")
    assert summary("capture")["loss"].keys() == {"threads_not_sampled"}


def test_as_many_threads_fit_in_a_small_address_space():
    run("cc", "-pthread", "-o", "busy", SOURCES / "busy.c")
    assert check_same("ulimit -v 100000; ../busy 500") == "done\n"
