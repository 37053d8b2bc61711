"""What a test program measured of itself with stopwatch.h, in seconds."""

from dataclasses import dataclass
from pathlib import Path

TIMED = {"OWN_TIMES": "own-times.txt"}


@dataclass
class Stretch:
    cpu: float
    wall: float
    queued: float

    def holds(self, sampled, slack):
        """Whether so many seconds of CPU samples are right.

        A virtual CPU can be taken away in the middle of a turn. The sampler's clock counts that
        time and the thread's own does not, so the truth is between two bounds.
        """
        return self.cpu - slack <= sampled <= self.wall - self.queued + slack


def own_time(name, only=None):
    """All stretches of this name together, or `only` the one with that index."""
    lines = [line.split() for line in Path(TIMED["OWN_TIMES"]).read_text().splitlines()]
    rows = [[float(time) for time in times] for its_name, *times in lines if its_name == name]
    return Stretch(*(map(sum, zip(*rows, strict=True)) if only is None else rows[only]))
