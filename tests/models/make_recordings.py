"""Records every case and its twin on an NVIDIA GPU with 80 GB, in about three minutes.

    make_recordings.py WAVEPROF FOLDER [NAME...] [-- FLAGS OF RECORD]
    make_recordings.py --shorten FOLDER    leaves each only its main process, to keep as a test

It needs PyTorch, transformers, timm, torchvision, diffusers and torch_geometric.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Each run that waits for its turn holds a CUDA context.
MOST_AT_ONCE = 20


def main(waveprof, folder, *arguments):
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    cases = re.findall(r'@case\("([\w-]+)".*\ndef (\w+)', (HERE / "cases.py").read_text())
    rules = {name + twin: rule for rule, name in cases for twin in ("", "-fixed")}
    names = arguments[:cut] or list(rules)
    results = {}

    def record(name, turns, count):
        program = [sys.executable, HERE / "run_case.py", name, turns, str(count)]
        command = [waveprof, "record", "-d", Path(folder, name), *arguments[cut + 1 :], "--"]
        done = subprocess.run([*command, *program], capture_output=True, text=True)
        Path(turns, f"{name}.ready").touch()  # in case it failed before that
        if done.returncode != 0:
            return print(name, done.stderr.partition("Traceback")[2][:3000], flush=True)
        results[name] = {"rule": rules[name], **json.loads(done.stdout.splitlines()[-1])}
        print(name, results[name], flush=True)

    for first in range(0, len(names), MOST_AT_ONCE):
        wave = names[first : first + MOST_AT_ONCE]
        with tempfile.TemporaryDirectory() as turns, ThreadPoolExecutor(len(wave)) as pool:
            for name in wave:
                pool.submit(record, name, turns, len(wave))
    Path(folder, "runs.json").write_text(json.dumps(results, indent=1, sort_keys=True) + "\n")


def shorten(folder):
    """The stack samples of the imports are most of a capture."""
    for launch in Path(folder).glob("*/main.launch"):
        parts = list(launch.parent.glob("*.part"))
        of_processes = [part for part in parts if part.name.split("-")[-3] not in ("0", "launcher")]
        kept = max(of_processes, key=lambda part: part.stat().st_size)
        for part in set(parts) - {kept}:
            part.unlink()
        lines = launch.read_text().splitlines(keepends=True)
        launch.write_text(
            "".join(line for line in lines if not line.startswith("part ") or kept.stem in line)
        )
        (launch.parent / ".gitignore").unlink(missing_ok=True)


if __name__ == "__main__":
    shorten(sys.argv[2]) if sys.argv[1] == "--shorten" else main(*sys.argv[1:])
