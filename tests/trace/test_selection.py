"""One selection serves every command that reads a trace."""

import json
from pathlib import Path

import pytest
from support import PROGRAMS, WAVEPROF, by_name, run, summary, waveprof

SECOND = 10**6
ORIGIN = 50 * SECOND


def event(category, name, tid, start, duration, **arguments):
    times = {"ts": ORIGIN + start, "dur": duration}
    return {"ph": "X", "cat": category, "name": name, "tid": tid, "args": arguments, **times}


@pytest.fixture
def job():
    """Two simulated ranks. Each second, each of their two threads launches on a GPU of its own."""
    Path("job").mkdir()
    for rank in range(2):
        events = []
        for second in range(4):
            for gpu in range(2):
                tid, start = 100 * (rank + 1) + gpu, second * SECOND
                ids = {"correlation": len(events) + 1}
                name = f"rank{rank}_gpu{gpu}_at{second}"
                events += [
                    event("user_annotation", f"second {second}", tid, start, 100),
                    event("cuda_runtime", "cudaLaunchKernel", tid, start + 1, 5, **ids),
                    event("kernel", name, 7, start + 10, 1000, device=gpu, stream=7, **ids),
                ]
        events = [{**each, "pid": 100 * (rank + 1)} for each in events]
        trace = {"distributedInfo": {"rank": rank}, "traceEvents": events}
        Path(f"job/rank{rank}.json").write_text(json.dumps(trace))
    return "job"


def names(ranks=(0, 1), gpus=(0, 1), seconds=range(4)):
    return {f"rank{r}_gpu{g}_at{s}" for r in ranks for g in gpus for s in seconds}


def kernels_of_summary(*arguments):
    return set(by_name(summary(*arguments)["kernels"]))


def kernels_of_query(*arguments):
    rows = waveprof("query", *arguments, "-q", "SELECT name FROM kernels", "-f", "json").stdout
    return set(by_name(json.loads(rows)))


def kernels_of_convert(*arguments):
    waveprof("convert", *arguments, "-f", "rocpd", "-d", "out")
    return kernels_of_summary("out")


@pytest.mark.parametrize("kernels_of", [kernels_of_summary, kernels_of_query, kernels_of_convert])
@pytest.mark.parametrize(
    "flags, expected",
    [
        (["--start", "2s"], names(seconds=[2, 3])),
        (["--start", "500ms", "--end", "0.025min"], names(seconds=[1])),
        (["--range", "second [03]"], names(seconds=[0, 3])),
        (["--rank", "1"], names(ranks=[1])),
        (["--rank", "0-1,7"], names()),
        (["--pid", "100"], names(ranks=[0])),
        (["--tid", "201"], names(ranks=[1], gpus=[1])),
        (["--gpu", "1"], names(gpus=[1])),
        (["--gpu", "0", "--rank", "0", "--end", "1.5s"], names([0], [0], [0, 1])),
    ],
)
def test_commands_keep_the_same_kernels(job, kernels_of, flags, expected):
    assert kernels_of(*flags, job) == expected


def test_what_is_left_out_is_not_listed(job):
    result = summary(job, "--rank", "1")
    assert [row["rank"] for row in result["ranks"]] == [1]
    assert "1 process, 1 thread\n" in waveprof("summary", job, "--tid", "201").stdout


@pytest.mark.parametrize(
    "flags, status, message",
    [
        ("--rank 5", 1, "there is no rank 5 to select; the input has 0-1"),
        ("--pid 1-9", 1, "there is no process 1-9 to select; the input has 100,200"),
        ("--rank 0 --tid 200", 1, "there is no thread 200 to select; the input has 100-101"),
        ("--gpu 2", 1, "there is no GPU 2"),
        ("--gpu first", 2, "expected numbers such as 0-3,8, found 'first'"),
        ("--start 2weeks", 2, "expected a time such as 2s"),
        ("--start 3s --end 2s", 2, "not after its start"),
    ],
)
def test_selections_that_cannot_work(job, flags, status, message):
    assert message in waveprof("summary", job, *flags.split(), status=status).stderr


def test_a_large_capture_is_selected_in_little_memory():
    run(PROGRAMS / "simulate-capture", "capture", 2, 500_000)
    limited = 'ulimit -d 60000 && TMPDIR=/nowhere exec "$@"'
    command = [WAVEPROF, "summary", "capture", "--json", "--rank", "1"]
    result = json.loads(run("sh", "-c", limited, "sh", *command, "--start", "0%").stdout)
    assert sum(row["calls"] for row in result["kernels"]) == 500_000


def test_a_window_shortens_the_run():
    run(PROGRAMS / "simulate-capture", "capture", 1, 1000)
    assert summary("capture", "--start", "1ms", "--end", "3ms")["duration_ns"] == 2_000_000
