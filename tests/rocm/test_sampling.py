"""PC sampling and thread trace under the SIMULATED rocprofiler-sdk."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from rocm.simulated import exported, record, simulate
from support import summary
from threadtrace.encoder import new_stream
from threadtrace.programs import assemble, function

HOST_TRAP = [
    "--pc-sampling-method",
    "host_trap",
    "--pc-sampling-unit",
    "time",
    "--pc-sampling-interval",
    1,
]
MOVE = ["v_mov_b32_e32 v0, v1", "s_nop 0", "s_endpgm"]
SUBTRACT = ["v_sub_f32_e32 v0, v1, v2", "v_sub_f32_e32 v0, v1, v2", "s_endpgm"]


def load_code():
    """Two kernels, inside a larger file as they are in a program. Gives variables and addresses."""
    source = function("_Z15addition_kernelPf", MOVE) + function("_Z15subtract_kernelPf", SUBTRACT)
    first, second = sorted(assemble("gfx942", source, "code.out").values())[:2]
    code = Path("code.out").read_bytes()
    Path("a program").write_bytes(bytes(4096) + code + b"more")
    uri = f"{Path('a program').resolve().as_uri()}#offset=0x1000&size={len(code)}"
    return {"SIMULATED_CODE_OBJECT": uri, "SIMULATED_KERNELS": f"{first} {second - first}"}, first


def test_pause_and_resume_give_samples_of_only_the_resumed_part():
    env, _ = load_code()
    does = (
        "pause 9x launch subtract sync resume 4x launch addition sync pause 9x launch subtract sync"
    )
    flags = [
        "--pc-sampling-beta-enabled",
        *HOST_TRAP,
        "--marker-trace",
        "-f",
        "json",
        "-d",
        "out",
        "-o",
        "run",
    ]
    simulate(*flags, does=does, name="rocprofv3", env=env)
    (data,) = json.loads(Path("out/run_results.json").read_text())["rocprofiler-sdk-tool"]
    texts = data["strings"]["pc_sample_instructions"]
    samples = Counter(
        texts[sample["inst_index"]] for sample in data["buffer_records"]["pc_sample_host_trap"]
    )
    assert samples == {MOVE[0]: 120, MOVE[1]: 80}

    lines = Path("kernel.s").read_text().splitlines()
    for text, source in zip(texts, data["strings"]["pc_sample_comments"], strict=True):
        assert lines[int(source.split(":")[1]) - 1] == text


def test_stochastic_samples_have_their_stall_reasons():
    record("--pc-sampling", does="launch addition sync")
    samples = [sample["record"] for sample in exported()["buffer_records"]["pc_sample_stochastic"]]
    reasons = Counter(
        (bool(each["wave_issued"]), each["snapshot"]["stall_reason"].split("REASON_")[1])
        for each in samples
    )
    assert reasons == {(True, "NONE"): 30, (False, "WAITCNT"): 20}
    assert {(each["dispatch_id"], each["wave_cnt"], each["exec_mask"]) for each in samples} == {
        (1, 16, 2**64 - 1)
    }


def test_dropped_and_invalid_samples_are_counted_once():
    does = (
        "launch addition sync pause resume launch addition sync pause resume launch addition sync"
    )
    record(*HOST_TRAP, does=does, env={"SIMULATED_DROP_EVERY": 10})
    loss = summary("capture")["loss"]
    assert (loss["dropped_pc_samples"], loss["invalid_pc_samples"]) == (15, 3)
    assert len(exported()["buffer_records"]["pc_sample_host_trap"]) == 135


@pytest.mark.parametrize(
    "flags, message",
    [
        (HOST_TRAP, "needs --pc-sampling-beta-enabled"),
        (["--pc-sampling-beta-enabled", *HOST_TRAP[:4]], "needs all of"),
        (
            ["--pc-sampling-beta-enabled", *HOST_TRAP[:3], "cycles", *HOST_TRAP[4:]],
            "it has stochastic by cycles",
        ),
        (["--att", "--att-target-cu", 16], "0 to 15"),
        (["--att", "--att-activity", 8, "--pmc", "SQ_WAVES"], "cannot go with --pmc"),
        (["--att", "--att-perfcounters", "SQ_WAVES"], "go together"),
        (["--att", "--att-consecutive-kernels", 2, "--selected-regions"], "cannot go with"),
        (["--att", "--att-consecutive-kernels", 2, "--att-serialize-all"], "cannot go with"),
        (["--att", "--att-no-detail"], "later than 1.0.0"),
        (["--att", "--att-perfcounter-target-only"], "later than 1.0.0"),
    ],
)
def test_mistakes_are_named(flags, message):
    result = simulate(*flags, does="on-run 1 exit 9", name="rocprofv3", status=None)
    assert result.returncode != 0 and message in result.stderr and not Path("runs").exists()


def traced(folder="capture"):
    """(shader engine, dispatch) of each trace file."""
    return sorted(
        tuple(map(int, path.stem.split("_")[-2:])) for path in Path(folder).rglob("*.att")
    )


@pytest.mark.parametrize("name, flags", [(None, ["record", "-q"]), ("rocprofv3", [])])
def test_a_thread_trace_is_decoded_with_the_loaded_code(name, flags):
    env, entry = load_code()
    stream = new_stream(9, entry=entry)
    stream.wave("valu wait")
    Path("trace").write_bytes(stream.bytes())
    env["SIMULATED_TRACE"] = Path("trace").resolve()
    simulate(*flags, "--att", "-d", "out", does="3x launch addition", env=env, name=name)
    assert traced("out") == [(0, 1)]
    (stats,) = Path("out").rglob("stats_*.csv")
    hits = {row["Instruction"]: row["Hitcount"] for row in csv.DictReader(stats.open())}
    assert [hits[text] for text in MOVE] == ["1", "1", "1"]


@pytest.mark.parametrize("form", ["", "flags", "block"])
def test_each_form_of_the_shader_data_callback(form):
    flags = ["--att", "--att-shader-engine-mask", "0x5", "--kernel-iteration-range", 2]
    record(*flags, does="3x launch addition 2x launch subtract", env={"SIMULATED_TRACE_ABI": form})
    assert traced() == [(0, 2), (0, 5), (2, 2), (2, 5)]
    assert {path.read_text() for path in Path("capture").glob("*.att")} == {"a simulated trace"}


def test_every_setting_of_a_trace_reaches_the_sdk():
    flags = """
        --att --att-target-cu 3 --att-shader-engine-mask 0x2 --att-buffer-size 2097152
        --att-simd-select 5 --att-perfcounter-ctrl 8 --att-perfcounters SQ_WAVES
        --att-serialize-all --att-perfcounter-target-only --att-no-detail
    """
    result = record(*flags.split(), does="launch addition", env={"SIMULATED_SDK_VERSION": 10100})
    pairs = re.findall(r"trace parameter (\d)=(\d+)", result.stdout)
    given = {int(setting): int(value) for setting, value in pairs}
    assert given.pop(5) > 0  # the counter's id
    assert given == {0: 3, 1: 2, 2: 2 << 20, 3: 5, 4: 8, 6: 1, 7: 0xFFFFFFF7, 8: 1}


@pytest.mark.parametrize("hidden_by", ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"])
def test_a_gpu_that_the_program_does_not_see_is_left_alone(hidden_by):
    env = {"SIMULATED_SECOND_GPU": "gfx942", hidden_by: 0}
    result = record("--att", "--pc-sampling", does="launch addition sync", env=env)
    assert result.stdout.count("trace parameter 0=") == 1
    assert traced() == [(0, 1)]


@pytest.mark.parametrize("late", [False, True])
def test_consecutive_kernels_beside_a_hidden_gpu(late):
    env = {"SIMULATED_SECOND_GPU": "gfx942"} | ({} if late else {"ROCR_VISIBLE_DEVICES": 0})
    flags = ["--att", "--att-consecutive-kernels", 2]
    result = record(*flags, does="hide-second-gpu launch addition", env=env)
    assert ("set it before the program starts" in result.stderr) == late


def test_consecutive_kernels_share_a_trace():
    flags = ["--att", "--att-consecutive-kernels", 2, "--kernel-include-regex", "subtract|divide"]
    record(
        *flags,
        does="launch addition launch subtract launch addition sync "
        "launch addition launch divide launch addition sync",
    )
    assert traced() == [(0, 2), (0, 5)]
