"""The links from AMD's waits to their loads. The code is real, and the PC samples are SIMULATED."""

import csv
import json
import re
from pathlib import Path

import pytest
from report.inputs import page_data
from rocm.simulated import record
from support import run, waveprof
from threadtrace.programs import link, llvm

SOURCE = """
kernel void blend(global float* restrict out, global const float* a, global const float* b) {
  int at = __builtin_amdgcn_workitem_id_x();
  float first = a[at];
  __builtin_amdgcn_sched_barrier(0);
  float second = b[at];
  __builtin_amdgcn_sched_barrier(0);
  out[at] = first * 3;
  __builtin_amdgcn_sched_barrier(0);
  out[at + 64] = second * 5;
}
"""


def compile_kernel(chip):
    """Gives the text at each address, and the addresses of the two waits for global memory."""
    Path("blend.cl").write_text(SOURCE)
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-O2", "-g"]
    run(llvm("clang"), *target, "-c", "blend.cl", "-o", "kernel.o")
    link("code.out")
    listing = run(llvm("llvm-objdump"), "--disassemble-symbols=blend", "code.out").stdout
    code = {int(at, 16): text for text, at in re.findall(r"\t(.*?) *// (\w+):", listing)}
    return code, [at for at, text in code.items() if re.search("vmcnt|loadcnt", text)]


def record_compiled_kernel():
    """Only those two waits, and the instructions after them, get samples."""
    _, (first, second) = compile_kernel("gfx942")
    env = {
        "SIMULATED_CODE_OBJECT": Path("code.out").resolve().as_uri(),
        "SIMULATED_KERNELS": f"{first} {second - first}",
    }
    record("--pc-sampling", does="launch addition launch subtract sync", env=env)
    return "capture"


def links_of(listing, key):
    rows = listing["instructions"]
    return {
        key(row): [key(rows[other]) for other in row["waits_for"]]
        for row in rows
        if row["waits_for"]
    }


def test_each_wait_leads_to_the_line_of_its_own_load_which_had_no_sample():
    (listing,) = page_data(record_compiled_kernel())["listings"]
    assert links_of(listing, lambda row: listing["source_text"][row["source"]].strip()) == {
        "out[at] = first * 3;": ["float first = a[at];"],
        "out[at + 64] = second * 5;": ["float second = b[at];"],
    }
    unsampled = [row["text"] for row in listing["instructions"] if row["cost"] == 0]
    assert [text[:11] for text in unsampled] == ["global_load"] * 2
    assert listing["cost"] == 100
    assert "global_load" not in waveprof("analyze", "capture", "-b", 21).stdout


def test_the_page_follows_such_a_link_and_says_that_it_is_inferred(page):
    page.open(record_compiled_kernel(), view="code")
    assert "is inferred from the code" in page.text("#code .hint")
    page.click("[aria-label=Instructions] td", "vmcnt(1)")
    assert "global_load_dword" in page.facts()["Waits for (inferred)"]
    assert page.texts("tr.has-awaited .code") == ["  float first = a[at];"]
    page.click("tr.chosen .awaited a")
    assert page.texts("[aria-label=Source] tr.marked .code") == ["  float first = a[at];"]


def sample_everywhere(chip, instructions):
    """Writes rocprofv3's JSON with one sample at each of {address: text}."""
    samples = [
        {
            "record": {"pc": {"code_object_id": 1, "code_object_offset": address}, "timestamp": 1},
            "inst_index": index,
        }
        for index, address in enumerate(instructions)
    ]
    tool = {
        "agents": [{"id": {"handle": 1}, "type": 2, "name": chip}],
        "strings": {"pc_sample_instructions": list(instructions.values())},
        "code_objects": [{"code_object_id": 1, "agent_id": {"handle": 1}}],
        "buffer_records": {"pc_sample_host_trap": samples},
    }
    Path("results.json").write_text(json.dumps({"rocprofiler-sdk-tool": [tool]}))
    (listing,) = page_data("results.json")["listings"]
    assert "from the sampled instructions alone" in listing["about_links"]
    return links_of(listing, lambda row: int(row["address"], 16))


@pytest.mark.parametrize("chip", ["gfx1100", "gfx1201"])
def test_compiled_code_of_later_chips(chip):
    code, waits = compile_kernel(chip)
    loads = [at for at, text in code.items() if text.startswith("global_load")]
    links = sample_everywhere(chip, code)
    assert [links[wait] for wait in waits] == [[load] for load in loads] and len(loads) == 2


LOAD, STORE = "global_load_dword v1, v0, s[2:3]", "global_store_dword v0, v1, s[2:3]"
SHARED, SCALAR = "ds_read_b32 v2, v0", "s_load_dword s0, s[0:1], 0x0"
CASES = {
    "an earlier wait has had its loads": (
        "gfx942",
        [LOAD, LOAD, LOAD, "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(0)"],
        {3: [0], 5: [1, 2]},
    ),
    "a loop waits for the load of its last round": (
        "gfx942",
        [LOAD, "s_waitcnt vmcnt(0)", LOAD, "s_cbranch_scc1 65533", "s_endpgm"],
        {1: [0, 2]},
    ),
    "a load that can be skipped makes either the newest": (
        "gfx942",
        [LOAD, LOAD, "s_cbranch_execz 1", LOAD, "s_waitcnt vmcnt(1)"],
        {4: [0, 1]},
    ),
    "no path leads past a jump": (
        "gfx942",
        [
            "s_cbranch_scc1 2",
            LOAD,
            "s_branch 2",
            SHARED,
            "s_waitcnt vmcnt(0) lgkmcnt(0)",
            "s_endpgm",
        ],
        {4: [3]},
    ),
    "scalar loads return in any order": (
        "gfx942",
        [SCALAR, SHARED, SHARED, "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)"],
        {3: [1], 4: [0, 2]},
    ),
    "stores have their own count from gfx10 on": (
        "gfx1100",
        [LOAD, STORE, "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0"],
        {2: [0], 3: [1]},
    ),
    "gfx12 counts more kinds apart": (
        "gfx1201",
        [SCALAR, SHARED, LOAD, LOAD, "s_wait_loadcnt_dscnt 0x100", "s_wait_kmcnt 0x0"],
        {4: [1, 2], 5: [0]},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_counts_are_followed(case):
    chip, texts, expected = CASES[case]
    links = sample_everywhere(chip, {256 + 4 * index: text for index, text in enumerate(texts)})
    assert links == {256 + 4 * wait: [256 + 4 * i for i in each] for wait, each in expected.items()}


@pytest.mark.parametrize(
    "name", ["gfx942_load_b32", "gfx950_gemm_perfcounters", "gfx1100_gemm", "gfx1201_gemm"]
)
def test_they_are_those_that_real_waves_waited_for(shared_data, name):
    case = shared_data / "att" / name
    (isa,) = [*case.glob("isa.csv"), *case.glob("expected/vendor/stats.csv")]
    arguments = [*case.glob("*_1.att" if isa.parent == case else "*.att"), "--isa", isa]
    if isa.parent == case:
        for code in json.loads((case / "meta.json").read_text())["code_objects"]:
            arguments += ["--load-address", f"{code['code_object_id']}={code['load_address']}"]
    traced = page_data(*arguments)["listings"][0]
    waited = links_of(traced, lambda row: int(row["address"], 16))
    code = {int(row["address"], 16): row["text"] for row in traced["instructions"]}
    assert waited
    assert sample_everywhere(name.split("_")[0], code) == {k: sorted(v) for k, v in waited.items()}


def test_real_samples_without_addresses_say_why_they_have_no_links(shared_data):
    samples = shared_data / "rocprofv3" / "manual_samples" / "pc_sampling_stochastic_debug.csv"
    with samples.open() as file:
        assert any(row["Instruction"].startswith("s_waitcnt") for row in csv.DictReader(file))
    (listing,) = page_data(samples)["listings"]
    assert "these samples have no addresses" in listing["about_links"]
    assert links_of(listing, str) == {}
