import json
import random
from pathlib import Path

import pytest
from simulated import write_trace
from support import BUILD, ROOT, run, summary, waveprof

RECORDED = ROOT / "tests" / "fixtures" / "examples"  # on an NVIDIA H200
EXAMPLES = BUILD / "lib" / "waveprof" / "examples"


def report(*inputs):
    return json.loads(waveprof("report", *inputs, "--json").stdout)


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


@pytest.mark.parametrize(
    "example, rule, named",
    [
        ("tiny_kernels", "tiny-kernels", "4,000 kernels"),
        ("needless_sync", "synchronization", "cudaDeviceSynchronize"),
        ("pageable_copies", "pageable-copies", "1 transfer a step, of 33.6 MB"),
        ("tiny_copies", "tiny-copies", "128 transfers a step"),
        ("allocation_in_loop", "allocation", "cudaFree"),
        ("host_work", "host-work", "build_table (host_work.cu:9)"),
        ("small_grid", "small-grid", "8 workgroups on a GPU of 132"),
        ("spills", "spills", "128 bytes"),
    ],
)
def test_planted_gpu_problem_is_the_top_finding_and_the_twin_is_free_of_it(example, rule, named):
    result = report(RECORDED / example)
    assert rules(result)[0] == rule and named in result["findings"][0]["evidence"]
    assert set(rules(report(RECORDED / f"{example}-fixed"))) <= {"graph-gaps"}
    ((idle,), (gpu,)) = result["idle"], summary(RECORDED / example)["gpus"]
    assert sum(idle["causes"].values()) == idle["idle_ns"] == gpu["window_ns"] - gpu["busy_ns"]


@pytest.mark.parametrize(
    "example, rule", [("bank_conflicts", "bank-conflicts"), ("strided_access", "poor-coalescing")]
)
def test_problem_that_only_counters_show(example, rule):
    assert rules(report(RECORDED / example))[0] == rule
    assert rule not in rules(report(RECORDED / f"{example}-fixed"))


def test_a_call_is_placed_in_the_users_code_though_cuda_is_linked_into_the_program():
    evidence = report(RECORDED / "needless_sync")["findings"][0]["evidence"]
    assert "called from cuda" not in evidence


def test_stalls_of_an_unrolled_loop_are_added_up():
    top = report(ROOT / "tests" / "cuda" / "recordings" / "pc-samples")["findings"][0]
    assert top["rule"] == "stalled-instruction"
    assert "FFMA" in top["title"] and "regions.cu:10" in top["title"]


def test_straggler_of_four_ranks():
    assert report(RECORDED / "straggler-job")["findings"][0]["title"].endswith("wait for rank 3")
    assert "rank-imbalance" not in rules(report(RECORDED / "straggler-job-fixed"))


def test_pytorch_loop_is_blamed_on_a_python_line():
    result = report(RECORDED / "pytorch_train")
    assert rules(result) == ["host-work", "tiny-kernels", "pageable-copies"]
    assert result["findings"][0]["title"].endswith("normalize (train.py:30)")


def test_hot_function_is_named_at_the_end_of_record():
    printed = waveprof("record", "-d", "slow", EXAMPLES / "image_filter").stderr
    assert "1. blur_down_by_columns takes most of the CPU time" in printed
    waveprof("record", "-d", "fixed", EXAMPLES / "image_filter", "fixed")
    assert not any("blur_down" in finding["title"] for finding in report("fixed")["findings"])


def test_hot_library_function_is_blamed_on_its_caller():
    Path("count.c").write_text(
        "#include <string.h>\n"
        "char text[1 << 20];\n"
        "long count(void) { long n = 0; while (n < 20000) n += strlen(text) > 0; return n; }\n"
        "int main(void) { memset(text, 'a', sizeof text - 1); return count() == 0; }\n"
    )
    run("cc", "-g", "-fno-builtin", "count.c", "-o", "count")
    waveprof("record", "-d", "capture", "./count")
    (finding,) = report("capture")["findings"]
    assert "called from count (count.c:3)" in finding["evidence"]


def test_python_functions_of_one_name_stay_apart():
    for module in ["left", "right"]:
        Path(f"{module}.py").write_text("def forward():\n    for _ in range(5_000_000): pass\n")
    script = "import left, right; left.forward(); right.forward()"
    waveprof("record", "-d", "capture", "--", "/usr/bin/python3", "-c", script)
    rows = [row for row in summary("capture")["functions"] if row["name"] == "forward"]
    assert sorted(Path(row["module"]).name for row in rows) == ["left.py", "right.py"]


def test_lock_contention():
    record = ["record", "--locks", "contended", "-d"]
    waveprof(*record, "slow", "--", EXAMPLES / "lock_contention")
    waveprof(*record, "fixed", "--", EXAMPLES / "lock_contention", "fixed")
    assert rules(report("slow"))[0] == "lock-contention"
    assert "lock-contention" not in rules(report("fixed"))


def test_gap_is_divided_by_what_the_thread_did():
    calls = [
        ("hipLaunchKernel", 1, 0, 5),
        ("hipDeviceSynchronize", 2, 810, 1020),
        ("hipMalloc", 3, 5000, 5300),
        ("hipMemcpy", 4, 5310, 5700),
        ("hipLaunchKernel", 5, 5700, 5705),
    ]
    kernels = [("first", 1, 10, 1010), ("second", 5, 5712, 6000)]
    result = report(write_trace("trace", kernels, calls, [("load batch", 9, 1100, 4900)]))
    # The wait is charged to its end, and then for the 200 us that it had lasted.
    microseconds = dict(synchronization=210, host_work=3780, allocation=300, copy=390, launch=22)
    assert result["idle"][0]["causes"] == {name: time * 1000 for name, time in microseconds.items()}
    assert result["findings"][0]["title"] == "The GPU waits while the host is in load batch"
    assert sorted(rules(result)) == ["allocation", "blocking-copies", "host-work"]
    saved = {finding["rule"]: finding["cost_ns"] for finding in result["findings"]}
    assert (saved["allocation"], saved["blocking-copies"]) == (300_000, 390_000)


def test_a_range_is_not_blamed_for_a_gap_that_it_barely_touches():
    calls = [("hipLaunchKernel", 1, 0, 5), ("hipLaunchKernel", 2, 9000, 9005)]
    kernels = [("first", 1, 10, 100), ("second", 2, 9010, 9100)]
    (finding,) = report(write_trace("trace", kernels, calls, [("log", 9, 200, 400)]))["findings"]
    assert finding["title"] == "The GPU waits for work on the host"
    assert "One pause of 8.90 ms is most of it" in finding["evidence"]


@pytest.mark.parametrize("seed", range(5))
def test_causes_add_up_to_the_idle_time_of_any_trace(seed):
    chance = random.Random(seed)
    names = ["hipLaunchKernel", "hipStreamSynchronize", "hipMemcpy", "hipFree", "hipModuleLoad"]

    def event(name, correlation, start):
        return name, correlation, start, start + chance.choice([1, 30, 900])

    kernels = [event("kernel", number, chance.randrange(100_000)) for number in range(1, 300)]
    calls = [
        event(chance.choice(names), number, chance.randrange(start + 1))
        for _, number, start, _ in kernels
    ]
    busy = {time for _, _, start, end in kernels for time in range(start, end)}
    (idle,) = report(write_trace("trace", kernels, calls))["idle"]
    assert sum(idle["causes"].values()) == (max(busy) + 1 - min(busy) - len(busy)) * 1000


def test_counters_name_what_bounds_a_kernel(shared_data):
    workload = shared_data / "compute" / "mi200-mixbench" / "workload"
    assert "compute-bound" in rules(report(workload))


def test_thread_trace_names_what_a_wait_waits_for(shared_data):
    case = shared_data / "att" / "gfx942_load_b32"
    streams = case.glob("*.att")
    top = report(*streams, "--isa", case / "expected" / "vendor" / "stats.csv")["findings"][0]
    assert top["rule"] == "costly-wait"
    assert "s_waitcnt" in top["evidence"] and "global_load_dword" in top["evidence"]


def test_what_could_not_be_analyzed_is_no_all_clear(shared_data):
    for path, cause in [
        ("att/gfx942_load_b32", "code object"),
        ("compute/mi200-partial-sq-ta/workload", "says what is missing"),
    ]:
        result = waveprof("report", shared_data / path)
        assert "mind the notes" in result.stdout and cause in result.stderr
