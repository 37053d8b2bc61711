"""usage: make_recordings.py FOLDER [NAME...]

Makes the recordings that the tests read, with an NVIDIA GPU, nvcc, ncu, PyTorch and JAX.
To test that machine, set WAVEPROF_RECORDINGS=FOLDER for pytest. Nothing else may use the GPU
meanwhile: kernels that wait for their turn fail the checks of timing."""

import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import PYTHON_PACKAGES, run, waveprof  # noqa: E402

SOURCES = Path(__file__).resolve().with_name("programs")
TRAIN = ["python3", SOURCES / "train.py"]
LABELS = ["python3", SOURCES / "labels.py"]
TUTORIAL = ["python3", SOURCES.parents[2] / "examples/pytorch/train.py"]
TRANSFORMER = ["python3", SOURCES.parents[2] / "bench/cuda/transformer_steps.py", "gpt2", "."]
ONE_PASS = ["dram__bytes_read.sum", "dram__bytes_write.sum", "smsp__inst_executed.sum"]
FLOPS = [f"smsp__sass_thread_inst_executed_op_f{op}_pred_on.sum" for op in ("add", "mul", "fma")]


def record(*flags, status=0):
    return lambda out: waveprof("record", "-d", out, "--no-sampling", *flags, status=status)


def by_default(*command):
    return lambda out: waveprof("record", "-d", out, *command)


def blocked_host(how):
    command = ["--selected-regions", "--no-gpu-counters", "python3", SOURCES / "blocked_host.py"]
    env = {"PYTHONPATH": PYTHON_PACKAGES}
    return lambda out: waveprof("record", "-d", out, *command, how, env=env)


def sampled(*command):
    return record("--gpu-counters", "--", *command)


def beside_another_process(out):
    with subprocess.Popen(["./limits", "now-and-then", "4"]):
        sampled("./limits", "plain", "2")(out)


def slow_step_by_monitor(out):
    waveprof("record", "-d", "monitor", "--monitor", "--", "python3", SOURCES / "monitored.py")
    shutil.copytree(max(Path("monitor").glob("*-slow-step")), out)


def transformer_by_ncu(out):
    peak = ".avg.pct_of_peak_sustained_elapsed"
    names = f"gpu__time_duration.sum,gpu__dram_throughput{peak},sm__pipe_tensor_cycles_active{peak}"
    flags = ["--cache-control", "none", "--profile-from-start", "off", "--log-file", "by-ncu"]
    run(*NCU, names, *flags, "--print-kernel-base", "mangled", *TRANSFORMER, "one", "0")
    out.write_bytes(lzma.compress(Path("by-ncu").read_bytes()))


def profile(*flags):
    return lambda out: waveprof("profile", "-d", out, *flags)


def output_of(*command):
    return lambda out: out.write_text(run(*command).stdout)


NCU = ["ncu", "--clock-control", "none", "--csv", "--print-units", "base", "--metrics"]
RECIPES = {
    "timeline": record("--", "./timeline"),
    "selected": record("--selected-regions", "--", "./regions"),
    "waits": record("--", "./waits"),
    "waits-graph": record("--", "./waits", "graph"),
    "killed": record("--", "./endings", "kill", status=137),
    "returned": record("--", "./endings", "return"),
    "train": record("--torch-trace", "--", *TRAIN),
    "train-by-torch.json": output_of(*TRAIN, "--profile"),
    "labels-eager": by_default("--", *LABELS, "eager"),
    "labels-graph": by_default("--", *LABELS, "graph"),
    "labels-paused": by_default("--selected-regions", "--", *LABELS, "paused"),
    "labels-compiled": by_default("--", *LABELS, "default"),
    "tutorial": by_default("--", *TUTORIAL),
    "tutorial-graph": by_default("--", *TUTORIAL, "normalize", "graph"),
    "blocked-sleep": blocked_host("sleep"),
    "blocked-gil": blocked_host("gil"),
    "jax": by_default("--", "python3", SOURCES / "jax_mlp.py"),
    "blas": by_default("--", "./blas"),
    "limits": sampled("./limits", "plain", "2"),
    "limits-graph": sampled("./limits", "graph", "2"),
    "limits-streams": sampled("./limits", "streams", "2"),
    "limits-shared": beside_another_process,
    "hot-products": sampled("./hot_products"),
    "strided": sampled("python3", SOURCES / "strided.py"),
    "monitored": slow_step_by_monitor,
    "transformer": record("--", *TRANSFORMER, "timed", "5"),
    "transformer-by-ncu.csv.xz": transformer_by_ncu,
    "textbook": profile("--", "./textbook"),
    "twins": profile("--", "./twins"),
    "twins-traced": record("--", "./twins"),
    "twins-sampled": profile(
        *"--experimental --pc-sampling -k few_by_registers branch_by_thread".split(),
        *"double_by_accident atomics_on_one_address random_gather -- ./twins".split(),
    ),
    "textbook-by-ncu.csv": output_of(*NCU, ",".join(ONE_PASS), "./textbook"),
    "flops-by-ncu.csv": output_of(*NCU, ",".join(FLOPS), "./textbook"),
    "multiplexed": profile(
        *"-b 17 10.1 --iteration-multiplexing -k triad -- ./textbook 8".split(),
    ),
    "replayed-program": profile(*"-b 17 10.1 --replay-mode application -- ./textbook".split()),
    "filtered": record(
        *("--pmc", *ONE_PASS, "--kernel-include-regex", "scale|worker"),
        *("--kernel-iteration-range", "2-3", "--", "./timeline"),
    ),
    "pc-samples": record("--pc-sampling", "--selected-regions", "--", "./regions"),
    "pc-samples-raw": record(
        *("--pc-sampling", "--", "sh", "-c", "./regions; kill -9 $PPID"), status=-9
    ),
    "operators": profile(*"--torch-trace -b 17.2 --kernel-iteration-range 1-2 --".split(), *TRAIN),
}


def build(source):
    run("nvcc", "-O2", "-arch=native", "-lineinfo", source, "-lcublas", "-o", source.stem)


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        list(ThreadPoolExecutor().map(build, SOURCES.glob("*.cu")))
        for name in names or RECIPES:
            print(name, flush=True)
            shutil.rmtree(folder / name, ignore_errors=True)
            RECIPES[name](folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
