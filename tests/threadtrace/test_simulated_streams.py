"""Decoding of what no real capture has, with streams from encoder.py."""

import random

import pytest
from threadtrace.encoder import BASE, GENERATIONS, Cdna, new_stream
from threadtrace.programs import LOOP, address, decode, loop_kinds

every_generation = pytest.mark.parametrize("generation", GENERATIONS)
rdna = pytest.mark.parametrize("generation", GENERATIONS[1:])
CONTEXT = 10


def path_of(wave):
    """Indices into the program, with None for a step that has no place."""
    return [(s.address - address(0)) // 4 if s.address else None for s in wave.steps]


@every_generation
def test_interleaved_waves_keep_their_own_places_and_times(generation):
    chance = random.Random(generation)
    stream = new_stream(generation)
    rounds = {slot: chance.randint(1, 200) for slot in range(8)}
    left = {slot: loop_kinds(count).split() for slot, count in rounds.items()}
    issued = {slot: [] for slot in left}
    for slot in left:
        stream.start(slot)
    while left:
        slot = chance.choice(list(left))
        stream.time += chance.choice([0, 0, 4, 2000])
        kind = left[slot].pop(0)
        stream.run([kind], slot)
        issued[slot].append(stream.time + (4 if kind == "wait" and generation == 9 else 0))
        if not left[slot]:
            stream.finish(slot)
            del left[slot]
    result = decode(stream, LOOP)
    assert result.warnings == ""
    assert result.hits == [8] * 3 + [sum(rounds.values())] * 7 + [8]
    for slot, wave in enumerate(result.waves):
        assert path_of(wave) == [0, 1, 2, *list(range(3, 10)) * rounds[slot], 10]
        assert [step.time + step.stall for step in wave.steps[:-1]] == issued[slot]
        assert sum(duration for _, duration in wave.timeline) == wave.end - wave.begin
    # The statistics come from a pass of their own, which takes long waves in pieces.
    for at, row in result.stats.items():
        steps = [step for wave in result.waves for step in wave.steps if step.address == at]
        assert row.latency == sum(step.duration for step in steps)
    total = sum(row.latency + row.idle for row in result.stats.values())
    assert total == sum(w.steps[-1].time + w.steps[-1].duration - w.begin for w in result.waves)


@every_generation
def test_stall_idle_and_wait(generation):
    issue = 4 if generation == 9 else 1
    stream = new_stream(generation)
    stream.start()
    stream.time = 120
    stream.stall()
    stream.time = 160
    stream.issue("valu")
    stream.time = 400
    stream.immediate()
    stream.finish()
    result = decode(stream, ["v_mov_b32 v0, v1", "s_waitcnt vmcnt(0)", "s_endpgm"])
    move, wait, _ = result.stats.values()
    assert (move.idle, move.stall, move.latency) == (20, 40, 40 + issue)
    assert (wait.idle, wait.latency) == (0, 240)
    assert result.waves[0].timeline[:3] == [[1, 20], [4, 40], [2, issue]]


@pytest.mark.parametrize(
    "chip, granule", [(4, 512), (5, 512), (6, 1280)], ids=["mi200", "mi300", "mi350"]
)
def test_dispatch_records(chip, granule):
    stream = Cdna(chip)
    stream.announce()
    stream.compute_register(0x12, 7)
    stream.compute_register(0x13, 3 << 15)
    stream.launch()
    stream.wave(loop_kinds(1))
    result = decode(stream, LOOP)
    load, dispatch = result.file("occupancy.json")["events"]["0"]
    assert load["code_object_id"] == 1
    assert dispatch["entry_point"] == {"address": address(0), "code_object_id": 1}
    assert (dispatch["vgprs"], dispatch["lds_size"], dispatch["thread_dim_x"]) == (
        64,
        3 * granule,
        256,
    )
    assert result.hits == [1] * len(LOOP)


CALLS = [
    "s_swappc_b64 s[30:31], s[4:5]",
    "s_call_b64 s[30:31], 1",
    "s_endpgm",
    "v_mov_b32 v0, v1",
    "s_setpc_b64 s[30:31]",
]


@every_generation
def test_calls_and_returns(generation):
    stream = new_stream(generation)
    call = ["setpc", address(3), "valu", "setpc"]
    stream.wave([*call, address(1), *call, address(2)])
    result = decode(stream, CALLS)
    assert result.warnings == ""
    assert path_of(result.waves[0]) == [0, 3, 4, 1, 3, 4, 2]


@rdna
def test_a_jumps_target_may_come_after_the_waves_end(generation):
    stream = new_stream(generation)
    stream.wave(["setpc", "valu", address(3), "setpc"])
    stream.new_pc(BASE + address(2))
    result = decode(stream, CALLS)
    assert result.warnings == ""
    assert path_of(result.waves[0]) == [0, 3, 4, 2]


@every_generation
def test_a_jump_with_no_target_places_nothing_after_it(generation):
    stream = new_stream(generation)
    stream.wave("setpc valu setpc")
    result = decode(stream, CALLS)
    assert "does not say where a wave started or jumped to" in result.warnings
    assert path_of(result.waves[0]) == [0, None, None, None]


@every_generation
def test_context_save_and_restore(generation):
    stream = new_stream(generation)
    kinds = loop_kinds(2).split()
    stream.start()
    stream.run(kinds[:5])
    stream.time += 8
    saved = stream.time
    stream.save()
    stream.time += 1000
    stream.restore()
    resumed = stream.time
    stream.run([address(5), *kinds[5:]])
    stream.finish()
    result = decode(stream, LOOP)
    assert result.warnings == ""
    assert result.hits == [1, 1, 1, *[2] * 7, 1]
    (away,) = [step for step in result.waves[0].steps if step.category == CONTEXT]
    assert (away.time, away.duration) == (saved, resumed - saved + (4 if generation == 9 else 1))
    assert [event[4] for event in result.file("occupancy.json")["0"]] == [1, 0, 1, 0]


@rdna
def test_a_wave_restored_after_its_end_is_a_new_wave(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run("smem valu")
    stream.save()
    stream.end()
    stream.restore(slot=3)
    stream.run([address(2), *loop_kinds(1).split()[2:]], slot=3)
    stream.finish(slot=3)
    result = decode(stream, LOOP)
    assert result.warnings == ""
    assert result.hits == [1] * len(LOOP)
    assert len(result.waves) == 2


@every_generation
def test_the_trap_handlers_instructions_are_not_the_kernels(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run("smem valu trap salu salu smem wait")
    stream.return_from_trap()
    stream.run([address(2), *loop_kinds(1).split()[2:]])
    stream.finish()
    result = decode(stream, LOOP)
    assert result.warnings == ""
    assert path_of(result.waves[0]) == [0, 1, None, *range(2, 11)]


def test_a_replayed_load_is_one_instruction_with_a_longer_stall():
    stream = new_stream(9)
    stream.wave("vmem valu replay valu")
    result = decode(stream, ["buffer_load_dword v0", "v_nop", "v_nop", "s_endpgm"])
    assert result.warnings == ""
    assert result.hits == [1] * 4
    assert result.stats[address(0)][2:4] == (20, 16)


def test_neighbouring_tokens_may_be_swapped_on_gfx9():
    stream = new_stream(9)
    stream.wave(loop_kinds(1).replace("vmem lds", "lds vmem"))
    result = decode(stream, LOOP)
    assert result.warnings == ""
    assert result.hits == [1] * len(LOOP)


@rdna
@pytest.mark.parametrize("kinds, hits", [("valu lds", 0), ("valu wait lds", 1)])
def test_silent_instructions(generation, kinds, hits):
    stream = new_stream(generation)
    stream.wave(kinds)
    program = ["s_delay_alu instid0(VALU_DEP_1)", "v_nop", "s_waitcnt_depctr 0xfff", "ds_nop"]
    result = decode(stream, [*program, "s_wait_alu 0xfffe", "s_endpgm"])
    assert result.warnings == ""
    assert result.hits == [0, 1, hits, 1, 0, 1]


@rdna
def test_an_instruction_with_no_active_lane_is_immediate(generation):
    stream = new_stream(generation)
    stream.wave(loop_kinds(1).replace("vmem lds", "wait wait"))
    result = decode(stream, LOOP)
    assert (result.warnings, result.hits) == ("", [1] * len(LOOP))


@pytest.mark.parametrize("kinds", ["message lds wait", "message wait lds wait"])
def test_a_barrier_wait_counts_with_or_without_its_token(kinds):
    stream = new_stream(12, flags=1 << 59)
    stream.wave(kinds)
    program = ["s_barrier_signal -1", "s_barrier_wait 0xffff", "ds_nop", "s_wait_dscnt 0x0"]
    result = decode(stream, [*program, "s_endpgm"])
    assert (result.warnings, result.hits) == ("", [1] * 5)
    assert result.stats[address(1)].latency == (8 if "message wait" in kinds else 7)


@pytest.mark.parametrize("generation", [10, 11])
def test_a_barrier_lasts_until_the_next_instruction(generation):
    stream = new_stream(generation)
    stream.start()
    stream.run("barrier")
    stream.time += 500
    stream.run("valu")
    stream.finish()
    barrier, after, _ = decode(stream, ["s_barrier", "v_nop", "s_endpgm"]).stats.values()
    assert (barrier.latency, after.idle) == (508, 0)


def test_double_precision_rate_comes_from_the_header():
    stream = new_stream(11, flags=6 << 28)
    stream.wave("double")
    assert decode(stream, ["v_add_f64 v[0:1]", "s_endpgm"]).stats[address(0)].latency == 32


@rdna
def test_side_records(generation):
    stream = new_stream(generation)
    stream.user_data(2, 100_000 << 12 | 6)
    stream.timestamp(123456, reading=True)
    stream.start()
    stream.shader_data(0xDEADBEEF, slot=5, cu=1)
    stream.shader_data(0x7F, short=True)
    stream.run("neighbour_lds valu")
    stream.finish()
    result = decode(stream, ["v_nop", "s_endpgm"])
    assert result.file("realtime.json")["SE0"] == [[100, 123456]]
    assert result.file("realtime.json")["metadata"]["frequency"] == 100_000_000
    records = result.file("shaderdata_0_0.json")["records"]
    assert records == [[100, 0xDEADBEEF, 1, 0, 5, 0], [100, 0x7F, stream.cu, 0, 0, 1]]
    if generation > 10:
        assert result.file("other_simd_se0_0.json")["instructions"] == [[108, 2, 5]]


def test_a_wave_start_can_name_its_workgroup():
    stream = new_stream(12)
    stream.start(workgroup=21)
    stream.run("valu")
    stream.finish()
    result = decode(stream, ["v_nop", "s_endpgm"])
    assert result.hits == [1, 1]
    assert result.file("occupancy.json")["0"][0][8:10] == [1, 21]


@every_generation
def test_a_new_code_object_at_an_old_address(generation):
    stream = new_stream(generation)
    stream.wave(loop_kinds(1))
    stream.announce(1, unload=True)
    stream.announce(2)
    stream.launch()
    stream.wave("valu")
    result = decode(stream, LOOP)
    assert result.hits == [1] * len(LOOP)
    assert "code object 2, which is not among the inputs" in result.warnings


WAITS = {
    "in order": (
        9,
        [
            "buffer_load_dword v0",
            "buffer_load_dword v1",
            "s_waitcnt vmcnt(1)",
            "s_waitcnt vmcnt(0)",
        ],
        [[0], [1]],
    ),
    "scalar loads return in any order": (
        9,
        ["s_load_dword s0", "ds_read_b32 v0", "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)"],
        [[0, 1]],
    ),
    "stores have their own counter": (
        11,
        [
            "global_store_b32 v0",
            "global_load_b32 v1",
            "s_waitcnt vmcnt(0)",
            "s_waitcnt_vscnt null, 0x0",
        ],
        [[1], [0]],
    ),
    "two counters in one operand": (
        12,
        ["global_load_b32 v0", "global_load_b32 v1", "ds_load_b32 v2", "s_load_b32 s0"]
        + ["s_wait_loadcnt_dscnt 0x100", "s_wait_kmcnt 0x0"],
        [[2], [0], [3]],
    ),
}


@pytest.mark.parametrize("generation, program, expected", WAITS.values(), ids=WAITS)
def test_waits_name_their_operations(generation, program, expected):
    kinds = {"s_w": "wait", "s_l": "smem", "ds_": "lds"}
    stream = new_stream(generation)
    stream.wave([kinds.get(text[:3], "vmem") for text in program])
    result = decode(stream, [*program, "s_endpgm"])
    assert [
        [program.index(text) for text in texts] for _, texts in result.waves[0].waits
    ] == expected
    reported = [one["text"] for wait in result.report["waits"] for one in wait["waited_for"]]
    assert sorted(reported) == sorted(program[i] for group in expected for i in group)


def test_hidden_latency():
    stream = new_stream(12)
    stream.start(0)
    stream.start(1)
    stream.issue("next", 0)
    stream.issue("jump", 1)
    stream.time = 101
    stream.issue("lds", 1)
    stream.time = 104
    stream.issue("wmma", 0)  # the matrix pipe is busy from 104 to 120
    stream.time = 110
    stream.issue("valu", 1)
    stream.time = 130
    stream.immediate(1)
    stream.end(0)
    stream.end(1)
    program = ["s_cbranch_scc0 2", "v_wmma_f32 v0", "s_endpgm", "ds_nop", "v_nop", "s_nop 0"]
    report = decode(stream, [*program, "s_endpgm"], "--hidden-latency").report
    hidden = {
        row["text"]: (row["hidden_idle"], row["hidden_stall"], row["hidden_issue"])
        for row in report["instructions"]
    }
    assert hidden["v_nop"] == (6, 0, 1)
    assert hidden["s_nop 0"] == (0, 9, 0)
    assert hidden["v_wmma_f32 v0"] == hidden["ds_nop"] == (0, 0, 0)
