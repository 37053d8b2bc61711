"""Reads what `profile --dry-run` prints."""

import re
import shlex
from dataclasses import dataclass, field

from rocm.simulated import simulate


@dataclass
class Pass:
    name: str
    counters: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)
    command: list = field(default_factory=list)
    sampling: str = ""


@dataclass
class Plan:
    facts: dict
    passes: list
    messages: str


def parse_pass(text):
    title, *lines = text.splitlines()
    result = Pass(title.split(": ")[1])
    for line in lines:
        key, _, value = line.strip().partition(": ")
        if line.startswith("    "):
            name, _, value = line.strip().partition("=")
            result.environment[name] = "".join(shlex.split(value))
        elif key == "counters":
            result.counters.append(value.split())
        elif key == "command":
            result.command = shlex.split(value)
        elif key == "PC sampling":
            result.sampling = value
    return result


def dry_run(*flags, command=("true",), architecture="gfx942", **options):
    """Plans under AMD's name for the command."""
    arguments = ["profile", "--dry-run", "--gpu-arch", architecture, *flags]
    result = simulate(
        *arguments, *(["--", *command] if command else []), name="rocprof-compute", **options
    )
    head, *passes = re.split(r"\n(?=Pass \d+: )", result.stdout)
    facts = dict(line.split(": ", 1) for line in head.splitlines())
    return Plan(facts, [parse_pass(text) for text in passes], result.stderr)


def following(words, flag):
    return words[words.index(flag) + 1]
