"""Secrets on command lines are masked before they are stored, and when other files are read."""

import os
import re
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from support import WAVEPROF, amd, summary, waveprof

SECRET = "Zq7" * 8
MASKED = [
    (["--api-key=S", "--lr=3"], "--api-key=*** --lr=3"),
    (["--hf_token", "S", "model"], "--hf_token *** model"),
    (["--password", "two S", "--db-pass=two S"], "--password *** --db-pass=***"),
    (["AWS_SECRET_ACCESS_KEY=S", "wandb.apiKey=S"], "AWS_SECRET_ACCESS_KEY=*** wandb.apiKey=***"),
    (["postgres://me:S@host/db"], "postgres://***@host/db"),
    (["https://host/file?sig=S"], "https://host/file?sig=***"),
    (["-H", "Authorization: Bearer S"], "-H Authorization: Bearer ***"),
    (["-u", "me:S"], "-u me:***"),
    (["hf_S", "sk-proj-S", "x=ghp_S"], "*** *** x=***"),
    (['{"token": "S", "n": 1}'], '{"token": "***", "n": 1}'),
    (["train --secret 'two S' --steps 5"], "train --secret '***' --steps 5"),
]
KEPT = ["--max-tokens 5", "--tokenizer=gpt2", "--key-file a.pem", "hf_transfer_benchmark.py"]


def files_with_secret():
    return [
        path
        for path in Path().rglob("*")
        if SECRET in str(path) or (path.is_file() and SECRET.encode() in path.read_bytes())
    ]


@pytest.mark.parametrize(("words", "shown"), MASKED)
def test_what_is_masked(words, shown):
    typed = [re.sub(r"(?<![A-Z])S(?![A-Z])", SECRET, word) for word in words]
    waveprof("record", "-d", "capture", "--", "true", *typed)
    assert summary("capture")["command"] == f"true {shown}"


def test_what_only_looks_like_a_secret_is_kept():
    words = " ".join(KEPT).split()
    waveprof("record", "-d", "capture", "--", "true", *words)
    assert summary("capture")["command"] == " ".join(["true", *words])


def test_a_raw_capture_holds_none():
    script = 'sh -c "echo; read line" --token "$MINE"; true'
    command = [WAVEPROF, "record", "-d", "capture", "--", "sh", "-c", script, f"--key={SECRET}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"MINE": SECRET}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as launcher:
        launcher.stdout.readline()
        os.killpg(launcher.pid, signal.SIGKILL)
    assert len(list(Path("capture").glob("*.head"))) >= 2
    assert files_with_secret() == []


def test_no_finished_part_or_output_holds_one():
    program = ["sh", "-c", 'env -i sleep 0.05 "$0" 2>&-; true', f"--token={SECRET}"]
    waveprof("record", "-d", "capture", "--", *program)
    amd("rocprofv3", "-r", "--output-config", "-f", "json", "rocpd", "-o", "%argt%", "--", *program)
    amd("rocprof-sys-run", "-o", "systems", "--", *program)
    waveprof("report", "capture")
    assert files_with_secret() == []
    for part in Path("capture").glob("*.part"):
        for block in part.read_bytes().split(b"WBLK")[1:]:
            plain = subprocess.run(["zstd", "-d"], input=block[20:], capture_output=True).stdout
            assert SECRET.encode() not in plain


def test_a_command_line_that_was_stored_as_typed_is_masked_when_read():
    waveprof("record", "-d", "capture", "--", "true")
    waveprof("convert", "capture", "-f", "rocpd", "-o", "old")
    with sqlite3.connect("old_results.db") as database:
        query = "select name from sqlite_master where type = 'table' and name like '%info_process%'"
        ((table,),) = database.execute(query)
        database.execute(f"update `{table}` set command = 'train --api-key {SECRET} --fast'")
    assert summary("old_results.db")["command"] == "train --api-key *** --fast"
    waveprof("report", "old_results.db")
    waveprof("convert", "old_results.db", "-f", "json", "pftrace", "rocpd")
    assert files_with_secret() == [Path("old_results.db")]
