"""The profiles of GPU counters and of network traffic."""

import re
import sys
from pathlib import Path

from rocm.simulated import ADDITION, SUBTRACT, feed, simulate
from support import amd
from systems.outputs import PLAIN_NAMES, profile, sys_run, totals

DATAGRAMS = """
import socket
with socket.socket(type=socket.SOCK_DGRAM) as own:
    own.bind(("127.0.0.1", 0))
    for _ in range(200):
        own.sendto(bytes(1000), own.getsockname())
        own.recv(1000)
"""


def test_each_gpu_counter_gets_a_profile_by_kernel():
    """On the SIMULATED AMD machine."""
    values = {("SQ_INSTS", 1): [1, 2], ("SQ_INSTS", 2): [10, 20], ("SQ_INSTS", 3): [5]}
    env = {**PLAIN_NAMES, **feed(values), "ROCPROFSYS_ROCM_EVENTS": "SQ_INSTS,SQ_WAVES"}
    simulate(name="rocprof-sys-run", does="2x launch addition launch subtract", env=env)
    rows = profile("rocprof-device-0-SQ_INSTS")
    assert {path: (row["count"], row["min"], row["sum"]) for path, row in rows.items()} == {
        (0, ADDITION): (2, 3, 33),
        (0, SUBTRACT): (1, 5, 5),
    }
    assert ADDITION in Path("out/rocprof-device-0-SQ_WAVES.txt").read_text()


def test_papis_network_events_are_listed_and_read():
    listed = amd("rocprof-sys-avail", "-H", "-r", "net:::lo:").stdout
    events = re.findall(r"net:::\S+", listed)
    assert len(events) == 4
    flags = ["-P", "-C", *events, "--timemory-components", "network_stats"]
    assert "warning:" not in sys_run(*flags, "--", sys.executable, "-c", DATAGRAMS).stderr
    # Other programs use the interface too.
    assert sum(totals("papi_net__lo_tx_packet").values()) >= 200
    assert sum(totals("papi_net__lo_rx_byte").values()) >= 200_000
    for name in "network_stats", "papi_array":
        assert Path(f"out/{name}.txt").read_text().count("LABEL") == 4


def test_two_interfaces_are_refused():
    result = sys_run("-C", "net:::a:rx:byte", "net:::b:rx:byte", "--", "true", status=1)
    assert "not both a and b" in result.stderr
