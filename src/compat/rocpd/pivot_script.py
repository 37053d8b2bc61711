#!/usr/bin/env python3
"""Runs `waveprof pivot`, under the name of AMD's counter conversion script."""

import os
import sys
from pathlib import Path

waveprof = Path(__file__).resolve().parents[4] / "bin" / "waveprof"
os.execv(waveprof, [str(waveprof), "pivot", *sys.argv[1:]])
