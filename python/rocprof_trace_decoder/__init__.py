"""Decodes AMD GPU thread traces, with the names of AMD's package of the same name.

code = generate_code_artifacts([CodeObject("kernel.hsaco", code_object_id=1)]).code_index
with Decoder() as decoder:
    for wave in decoder.parse_file("trace.att", isa=code).waves:
        code.accumulate_wave(wave)
code.write_stats_csv("stats.csv")
"""

from .att import AttTrace, generate_att_outputs
from .bindings import Decoder, DecoderError, IsaProvider
from .code_index import CodeEntry, CodeIndex
from .codegen import CodeArtifacts, CodeObject, generate_code_artifacts
from .records import *  # noqa: F403
from .records import __all__ as _record_names

__version__ = "0.2.2"  # of AMD's interface

__all__ = [
    "AttTrace",
    "CodeArtifacts",
    "CodeEntry",
    "CodeIndex",
    "CodeObject",
    "Decoder",
    "DecoderError",
    "IsaProvider",
    "generate_att_outputs",
    "generate_code_artifacts",
]
__all__ += _record_names
