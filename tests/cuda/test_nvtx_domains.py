"""Each NVTX domain has its own stack of ranges. This needs no GPU."""

import pytest
from support import PROGRAMS, by_name, summary, waveprof

PROGRAM = PROGRAMS / "nvtx-ranges"


@pytest.mark.skipif(not PROGRAM.exists(), reason="built without NVTX's headers")
def test_ranges_of_several_domains_overlap_and_keep_their_times():
    waveprof("record", "-d", "capture", "--", PROGRAM, "overlap")
    found = summary("capture")
    ranges = by_name(found["ranges"])
    counts = {name: row["calls"] for name, row in ranges.items()}
    assert counts == {"short": 1, "work:long": 1, "load:batch": 2000, "work:step": 2000}
    assert found["loss"] == {}
    query = "select max(end) - min(end) from spans where name in ('short', 'work:long')"
    assert int(waveprof("query", "capture", "--query", query).stdout.split()[-1]) >= 100e6
    assert ranges["work:long"]["total_ns"] >= 100e6
