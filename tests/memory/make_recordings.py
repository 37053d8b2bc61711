"""Records every case on an NVIDIA GPU, in about a minute.

    make_recordings.py WAVEPROF FOLDER [NAME...]

It needs nvcc, PyTorch, transformers, torchvision and CuPy. `../models/make_recordings.py --shorten`
then leaves what a test needs.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_AT_ONCE = 10
PROFILED = """
import sys, torch
import cases
torch.zeros(cases.MB, device="cuda")
with torch.profiler.profile(profile_memory=True) as profile:
    try:
        cases.fragmented()
    except torch.OutOfMemoryError:
        pass
profile.export_chrome_trace(sys.argv[1])
"""


def main(waveprof, folder, *wanted):
    Path(folder).mkdir(parents=True, exist_ok=True)
    program = Path(tempfile.mkdtemp(), "cases")
    subprocess.run(["nvcc", "-std=c++20", "-g", "-o", program, HERE / "cases.cu"], check=True)
    python = [sys.executable, HERE / "cases.py"]
    names = re.findall(r"@case\ndef (\w+)", (HERE / "cases.py").read_text())
    runs = {name: ["--", *python, name] for name in ["compiled", *names]}
    runs["paused"].insert(0, "--selected-regions")
    runs["driver_only"] = ["--no-tensor-memory", *runs["leak_until_full"]]
    for name in ("c_healthy", "c_leak", "c_pool_leak", "c_too_large"):
        runs[name] = ["--", program, name]
    results = {}

    def record(name):
        command = [waveprof, "record", "--no-gpu-counters", "-d", Path(folder, name), *runs[name]]
        done = subprocess.run(command, capture_output=True, text=True)
        results[name] = json.loads(done.stdout.splitlines()[-1]) if done.stdout else {}
        print(f"=== {name} {done.returncode} {results[name]}\n{done.stderr[-6000:]}", flush=True)
        Path(folder, "runs.json").write_text(json.dumps(results, indent=1, sort_keys=True) + "\n")

    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        trace = Path(folder, "profiled.json.gz").resolve()
        pool.submit(subprocess.run, [sys.executable, "-c", PROFILED, trace], cwd=HERE)
        list(pool.map(record, wanted or runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
