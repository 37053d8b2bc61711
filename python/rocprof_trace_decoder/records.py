"""The records of trace_decoder_types.h as plain objects. Times are shader cycles."""

from dataclasses import dataclass, field
from typing import Any

from .constants import (
    DecoderInfo,
    DecoderStatus,
    DispatchFlags,
    EventFlags,
    EventType,
    InstCategory,
    MarkerFlags,
    MarkerKind,
    RecordType,
    ShaderDataFlags,
    WaveStateType,
)

__all__ = [
    "DecoderInfo",
    "DecoderStatus",
    "Dispatch",
    "DispatchFlags",
    "Event",
    "EventFlags",
    "EventPayload",
    "EventType",
    "InstCategory",
    "Instruction",
    "Marker",
    "MarkerFlags",
    "MarkerKind",
    "MarkerMetadata",
    "Occupancy",
    "OtherSimdInstruction",
    "Pc",
    "PerfEvent",
    "Realtime",
    "RecordType",
    "ShaderData",
    "ShaderDataFlags",
    "TraceRecords",
    "Wave",
    "WaveState",
    "WaveStateType",
]


@dataclass(frozen=True, order=True, slots=True)
class Pc:
    """An address in a code object or, with id 0, in GPU memory. All zero means unknown."""

    address: int
    code_object_id: int


@dataclass(slots=True)
class Instruction:
    """First tried at `time`, issued `stall` cycles later, and done after `duration`."""

    category: int
    stall: int
    duration: int
    time: int
    pc: Pc


@dataclass(slots=True)
class WaveState:
    type: int
    duration: int


@dataclass
class Wave:
    cu: int
    simd: int
    wave_id: int
    contexts: int
    dispatcher: int
    workgroup_id: int
    cluster_id: int
    reserved: int
    size: int
    begin_time: int
    end_time: int
    timeline: list[WaveState]
    instructions: list[Instruction]


@dataclass(slots=True)
class Occupancy:
    pc: Pc
    time: int
    reserved: int
    cu: int
    simd: int
    wave_id: int
    start: int
    me_id: int
    pipe_id: int
    is_ext: int
    workgroup_id: int
    cluster_id: int


@dataclass(slots=True)
class PerfEvent:
    time: int
    events0: int
    events1: int
    events2: int
    events3: int
    cu: int
    bank: int


@dataclass(slots=True)
class Realtime:
    shader_clock: int
    realtime_clock: int
    reserved: int


@dataclass(slots=True)
class ShaderData:
    time: int
    value: int
    cu: int
    simd: int
    wave_id: int
    flags: int
    reserved: int


@dataclass(slots=True)
class OtherSimdInstruction:
    size: int
    time: int
    cycles: int
    wgp: int
    category: int


@dataclass
class EventPayload:
    raw: int
    code_object_id: int
    cluster_id: int
    barrier_id: int


@dataclass
class Event:
    size: int
    time: int
    type: int
    me_id: int
    pipe_id: int
    flags: int
    payload: EventPayload
    byte_offset: int


@dataclass
class Dispatch:
    size: int
    time: int
    me_id: int
    pipe_id: int
    user_sgprs: int
    flags: int
    vgprs: int
    sgprs: int
    lds_size: int
    thread_dim_x: int
    thread_dim_y: int
    thread_dim_z: int
    dispatch_pkt_addr: int
    byte_offset: int
    entry_point: Pc


@dataclass(frozen=True)
class MarkerMetadata:
    code_object_id: int
    name: str | None
    source_location: str | None
    marker_id: int
    marker_kind: int
    payload_count: int
    wave_size: int


@dataclass
class Marker:
    shaderdata: ShaderData
    kernel_entry: Pc
    metadata: MarkerMetadata
    payload: list[int]
    marker_flags: MarkerFlags

    @property
    def name(self) -> str | None:
        return self.metadata.name

    @property
    def marker_id(self) -> int:
        return self.metadata.marker_id

    @property
    def marker_kind(self) -> int:
        return self.metadata.marker_kind

    @property
    def code_object_id(self) -> int:
        return self.metadata.code_object_id

    @property
    def source_location(self) -> str | None:
        return self.metadata.source_location

    @property
    def payload_count(self) -> int:
        return len(self.payload)


@dataclass
class TraceRecords:
    """All records of a parse, by type; and in `batches`, as the library delivered them."""

    gfxip: int | None = None
    info: list[int] = field(default_factory=list)
    occupancy: list[Occupancy] = field(default_factory=list)
    perf_events: list[PerfEvent] = field(default_factory=list)
    waves: list[Wave] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    shaderdata: list[ShaderData] = field(default_factory=list)
    realtime: list[Realtime] = field(default_factory=list)
    realtime_frequency: int | None = None
    other_simd: list[OtherSimdInstruction] = field(default_factory=list)
    dispatches: list[Dispatch] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    batches: list[tuple[RecordType, list[Any] | int]] = field(default_factory=list)
