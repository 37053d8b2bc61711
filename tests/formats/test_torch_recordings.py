"""Real traces of torch.profiler, against what the projects that they came from published."""

import csv
import json
import lzma

import pytest
from support import by_name, summary

GPUS = {
    "a100": "NVIDIA A100",
    "h100": "NVIDIA H100",
    "mi300": "AMD Instinct MI300X",
    "v100": "Tesla V100",
}
# TraceLens leaves out GPU work whose launch is not in the trace, which these have.
WITH_EARLIER_WORK = ["h100-qwen", "mi300-qwen", "mi300-resnet-training"]


@pytest.mark.parametrize("model", GPUS)
def test_every_trace_opens_with_its_gpu_named(shared_data, model):
    paths = sorted(shared_data.glob(f"torch/{model}-*/*.json.gz"))
    assert paths
    for path in paths:
        result = summary(path)
        (gpu,) = result["gpus"]
        assert gpu["name"].startswith(GPUS[model]), path
        assert result["kernels"] and result["loss"] == {}, path


def test_the_gpu_is_busy_for_the_published_time(shared_data):
    timelines = sorted(shared_data.glob("torch/*/expected/gpu_timeline.csv.xz"))
    assert timelines
    for timeline in timelines:
        with lzma.open(timeline, "rt") as file:
            busy_ms = next(row for row in csv.DictReader(file) if row["type"] == "busy_time")
        published_ns = float(busy_ms["time ms"]) * 1e6
        folder = timeline.parents[1]
        (gpu,) = summary(folder / "trace.json.gz")["gpus"]
        if folder.name in WITH_EARLIER_WORK:
            assert gpu["busy_ns"] > published_ns, folder
        else:
            # TraceLens keeps times in doubles, which rounds each to half a nanosecond or so.
            assert gpu["busy_ns"] == pytest.approx(published_ns, abs=50), folder


@pytest.mark.parametrize("run, workers", enumerate([0, 4]))
def test_each_step_has_its_published_gpu_time(shared_data, run, workers):
    folder = shared_data / "torch" / "v100-resnet-loader"
    lines = lzma.decompress((folder / "expected" / "result_check_file.txt.xz").read_bytes())
    overviews = [json.loads(line) for line in lines.splitlines() if line.startswith(b'{"steps"')]
    published = {
        f"ProfilerStep#{step}": kernels * 1000
        for step, kernels, *_ in overviews[run]["steps"]["rows"]
    }
    trace = folder / f"workers-{workers}.json.gz"
    steps = {
        name: sum(row["total_ns"] for row in summary(trace, "--range", name)["kernels"])
        for name in published
    }
    marker = by_name(summary(trace)["ranges"])["ProfilerStep#N"]
    assert (marker["calls"], marker["gpu_ns"]) == (len(published), sum(published.values()))
    assert steps == published
