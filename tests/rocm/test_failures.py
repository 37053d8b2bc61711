"""Whatever the SIMULATED SDK refuses, the program runs on and the capture says what is missing."""

import re

import pytest
from rocm.simulated import ADDITION, calls, feed, record, simulate, write
from support import ROOT, summary, waveprof

COUNTERS = ["--pmc", "SQ_WAVES", "SQ_LEVEL_WAVES_ACCUM"]
SAMPLES = ["--pc-sampling-method", "host_trap", "--pc-sampling-unit", "time"]
# With the flags under which the collector calls each.
FUNCTIONS = {
    "query_available_agents": [],
    "create_context": [],
    "start_context": [],
    "stop_context": [],
    "configure_callback_tracing_service": [],
    "iterate_callback_tracing_kind_operations": [],
    "create_buffer": [],
    "flush_buffer": [],
    "configure_buffer_tracing_service": [],
    "iterate_agent_supported_counters": COUNTERS,
    "query_counter_info": COUNTERS,
    "iterate_counter_dimensions": COUNTERS,
    "create_counter_config": COUNTERS,
    "configure_callback_dispatch_counting_service": COUNTERS,
    "query_record_counter_id": COUNTERS,
    "query_record_dimension_position": COUNTERS,
    "load_counter_definition": COUNTERS,
    "configure_pc_sampling_service": SAMPLES,
    "configure_dispatch_thread_trace_service": ["--att"],
    "configure_device_thread_trace_service": ["--att", "--att-consecutive-kernels", 2],
}
LEVELS = {"SQ_LEVEL_WAVES": [3], "SQ_LEVEL_WAVES_ACCUM": [300]}


def complaints():
    lost = [name for name, count in summary("capture")["loss"].items() if count]
    return lost + re.findall("cannot .*", waveprof("summary", "capture").stdout)


@pytest.mark.parametrize("function", [None, *FUNCTIONS])
def test_each_refusal_is_reported(function):
    # Only the program's SDK fails, and not the launcher's.
    write("failing", f'#!/bin/sh\nSIMULATED_FAILING=rocprofiler_{function} exec "$@"\n').chmod(
        0o755
    )
    flags = ["record", "-q", "--no-sampling", "-d", "capture", *FUNCTIONS.get(function, COUNTERS)]
    result = simulate(
        *flags,
        does="launch addition allocate 64 sync pause resume launch addition sync exit 7",
        through="./failing",
        env=feed(LEVELS),
        rejects=None,
        status=7,
    )
    assert bool(complaints()) == (function is not None), result.stderr


def test_every_function_that_the_collector_calls_is_tried():
    collector = "".join(path.read_text() for path in (ROOT / "src/agent/rocm").glob("*.cpp"))
    called = set(re.findall(r"\bapi\.(\w+)\(", collector))
    # These have no status or call others, and a call that has no name is shown as unknown.
    others = {"bind", "path", "version", "list_agents", "list_counters", "get_status_string"}
    assert called - others - set(FUNCTIONS) == {"query_callback_tracing_kind_operation_name"}


def test_an_sdk_with_shorter_agents_still_names_its_gpu():
    record("--att", does="launch addition", env={"SIMULATED_SHORT_AGENTS": 1})
    assert [gpu["name"] for gpu in summary("capture")["gpus"]] == ["simulated MI300X"]
    assert calls("kernels") == {ADDITION: 1}
