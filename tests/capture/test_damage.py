"""A damaged capture gives what is readable and says so, or a clear error."""

import json
import random
import shutil
from pathlib import Path

import pytest
from recording import progress, range_counts, record, recording
from support import summary, wait_until, waveprof


def largest(pattern, folder="capture"):
    return max(Path(folder).glob(pattern), key=lambda file: file.stat().st_size)


def make_finished():
    record("many", 50_000)


def make_raw():
    with recording("endless"):
        wait_until(lambda: progress() > 20_000)


def test_truncated_part_gives_what_is_before_the_cut():
    make_finished()
    part = largest("*.part")
    part.write_bytes(part.read_bytes()[: part.stat().st_size // 2])
    result = summary("capture")
    assert not result["complete"] and result["loss"]["truncated_parts"] == 1
    assert 0 < range_counts()["done"] < 50_000


def test_unreadable_part_leaves_the_others():
    make_finished()
    Path("capture/other-1-0-0.part").write_text("not a capture at all")
    assert range_counts() == {"done": 50_000}
    assert summary("capture")["loss"] == {"unreadable_parts": 1}


def test_later_version_is_refused():
    make_finished()
    with largest("*.part").open("r+b") as part:
        part.seek(8)
        part.write(b"\x63")
    assert "capture format 99" in waveprof("summary", "capture", status=1).stderr


def damage(content, chance):
    at = (
        chance.randrange(len(content))
        if chance.random() < 0.5
        else chance.randrange(min(len(content), 700))
    )
    if chance.random() < 0.3:
        return content[:at]
    noise = chance.choice([chance.randbytes(1), chance.randbytes(40), bytes(64), b"\xff" * 8])
    return content[:at] + noise + content[at + len(noise) :]


@pytest.mark.parametrize(
    "make, pattern",
    [(make_finished, "*.part"), (make_raw, "*.head"), (make_raw, "*.live"), (make_raw, "*.log")],
)
def test_random_damage_never_crashes_and_is_never_silent_in_a_finished_part(make, pattern):
    make()
    chance = random.Random(2)
    whole = summary("capture")["ranges"]
    for _ in range(25):
        shutil.copytree("capture", "damaged", dirs_exist_ok=True)
        file = largest(pattern, "damaged")
        file.write_bytes(damage(file.read_bytes(), chance))
        result = waveprof("summary", "damaged", "--json", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and file.name in result.stderr)
        if result.returncode == 0 and make is make_finished:
            read = json.loads(result.stdout)
            assert read["ranges"] == whole or not read["complete"]
