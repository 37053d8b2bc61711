"""Marks what waveprof traces in a Python program. See docs/python.md."""

from .scopes import NoProfile, Profile, Region
from .selection import config

profile = Profile()
noprofile = NoProfile()
region = Region

__all__ = ["NoProfile", "Profile", "Region", "config", "noprofile", "profile", "region"]
