"""The constants of trace_decoder_types.h."""

from enum import IntEnum, IntFlag


class DecoderStatus(IntEnum):
    SUCCESS = 0
    ERROR = 1
    ERROR_OUT_OF_RESOURCES = 2
    ERROR_INVALID_ARGUMENT = 3
    ERROR_INVALID_SHADER_DATA = 4
    ERROR_NOT_IMPLEMENTED = 5


class DecoderInfo(IntEnum):
    NONE = 0
    DATA_LOST = 1
    STITCH_INCOMPLETE = 2
    WAVE_INCOMPLETE = 3
    MARKER_INCOMPLETE = 4


class RecordType(IntEnum):
    GFXIP = 0
    OCCUPANCY = 1
    PERFEVENT = 2
    WAVE = 3
    INFO = 4
    EVENT = 5
    SHADERDATA = 6
    REALTIME = 7
    RT_FREQUENCY = 8
    INST_OTHER_SIMD = 9
    DISPATCH = 10
    MARKER = 11


class WaveStateType(IntEnum):
    EMPTY = 0
    IDLE = 1
    EXEC = 2
    WAIT = 3
    STALL = 4


class InstCategory(IntEnum):
    NONE = 0
    SMEM = 1
    SALU = 2
    VMEM = 3
    FLAT = 4
    LDS = 5
    VALU = 6
    JUMP = 7
    NEXT = 8
    IMMED = 9
    CONTEXT = 10
    MESSAGE = 11
    BVH = 12


class EventType(IntEnum):
    NONE = 0
    CS_PARTIAL_FLUSH = 1
    BOTTOM_OF_PIPE_TS = 2
    SAVE_CONTEXT = 3
    DISPATCH_END = 4
    CACHE_FLUSH = 5
    PACKET_LOSS = 6
    CODE_OBJECT_LOAD = 7
    CODE_OBJECT_UNLOAD = 8
    TT_STALL_BEGIN = 9
    TT_STALL_END = 10
    TT_FLUSH = 11
    DIDT_STALL_BEGIN = 12
    DIDT_STALL_END = 13
    CLUSTER_BARRIER = 14
    RESERVED = 15
    GC_RINSE = 16
    SPM_SAMPLE = 17


class ShaderDataFlags(IntEnum):
    """Bit numbers, not masks."""

    IMM = 0
    PRIV = 1


class MarkerKind(IntEnum):
    UNKNOWN = 0
    FUNCTION = 1
    USER_SCOPE = 2
    POINT = 3


class EventFlags(IntFlag):
    NONE = 0
    PER_PIPE = 1
    BOP = 2


class DispatchFlags(IntFlag):
    NONE = 0
    SCALAR_CACHE_INVALIDATE = 1
    VECTOR_CACHE_INVALIDATE = 2
    IS_CTX_RESTORE = 4
    SCRATCH_ENABLED = 8
    REALTIME_TS = 16


class MarkerFlags(IntFlag):
    NONE = 0
    EXIT_PREVIOUS = 1
    ENTER = 2
    NEW_WAVE = 4
    INCOMPLETE = 8
