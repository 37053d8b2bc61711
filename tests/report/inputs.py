"""Real recordings from NVIDIA GPUs, and the keys that have no letter."""

import json
import re
from pathlib import Path

from support import FIXTURES, ROOT, waveprof

EXAMPLES = FIXTURES / "examples"
RECORDINGS = ROOT / "tests" / "cuda" / "recordings"
# GPT-2's training steps with modules and counters, and a small model's with CPU samples.
TRANSFORMER = RECORDINGS / "transformer"
SAMPLED_MODEL = RECORDINGS / "labels-eager"

# As WebDriver spells them.
ENTER, ESCAPE, END = "\ue007", "\ue00c", "\ue010"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"


def page_data(*arguments):
    """What `report` puts into its page."""
    waveprof("report", *arguments)
    return json.loads(re.search(r'id="data"[^>]*>([^<]*)<', Path("report.html").read_text())[1])
