"""The library's handle interface, through ctypes."""

import ctypes
import struct
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_int, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Protocol

from ._installation import find_library
from ._unpack import READERS
from .records import DecoderStatus, Pc, RecordType, TraceRecords

Bytes = bytes | bytearray | memoryview
OnBatch = Callable[[RecordType, Any], object]


class IsaProvider(Protocol):
    def isa_for_pc(self, pc: Pc) -> tuple[str, int] | None:
        """The text of the instruction at `pc` and its size in bytes, or None."""


class DecoderError(RuntimeError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Pc(ctypes.Structure):
    _fields_ = [("address", c_uint64), ("code_object_id", c_uint64)]


_TraceCallback = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_uint64, c_void_p)
_IsaCallback = ctypes.CFUNCTYPE(
    c_int, c_void_p, POINTER(c_uint64), POINTER(c_uint64), _Pc, c_void_p
)


class _Parse:
    """The callbacks of one parse. An exception in one ends the parse, and is raised after it."""

    def __init__(self, isa: IsaProvider | None, on_batch: OnBatch | None, collect: bool) -> None:
        self.records = TraceRecords()
        self.failure: BaseException | None = None
        self._isa = isa
        self._on_batch = on_batch
        self._collect = collect
        self.trace_callback = _TraceCallback(self._guarded(self._take_batch))
        self.isa_callback = (
            _IsaCallback(self._guarded(self._give_instruction)) if isa is not None else None
        )

    def _guarded(self, callback: Callable[..., int]) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            try:
                return DecoderStatus.ERROR if self.failure else callback(*arguments[:-1])
            except BaseException as failure:
                self.failure = failure
                return DecoderStatus.ERROR

        return call

    def _take_batch(self, kind: int, address: int | None, count: int) -> int:
        batch: list[Any] | int
        if kind == RecordType.GFXIP:
            batch = self.records.gfxip = address or 0
        elif kind == RecordType.RT_FREQUENCY and address:
            batch = self.records.realtime_frequency = c_uint64.from_address(address).value
        elif kind in READERS and address:
            field, read = READERS[kind]
            batch = list(read(address, count))
            if self._collect:
                getattr(self.records, field).extend(batch)
        else:
            return DecoderStatus.SUCCESS
        if self._collect:
            self.records.batches.append((RecordType(kind), batch))
        if self._on_batch:
            self._on_batch(RecordType(kind), batch)
        return DecoderStatus.SUCCESS

    def _give_instruction(self, buffer: int, memory_size: Any, size: Any, pc: _Pc) -> int:
        assert self._isa is not None
        found = self._isa.isa_for_pc(Pc(pc.address, pc.code_object_id))
        if found is None:
            return DecoderStatus.ERROR_INVALID_ARGUMENT
        text = found[0].encode()
        room, size[0], memory_size[0] = size[0], len(text), found[1]
        if len(text) > room:
            return DecoderStatus.ERROR_OUT_OF_RESOURCES
        ctypes.memmove(buffer, text, len(text))
        return DecoderStatus.SUCCESS


class Decoder:
    """One handle of the library. Use one for each thread that parses."""

    def __init__(self, lib_path: str | Path | None = None) -> None:
        self._handle = c_uint64()
        self.lib_path = find_library(lib_path)
        try:
            self._library = ctypes.CDLL(self.lib_path)
        except OSError as error:
            hint = "put waveprof on the PATH, or set ROCPROF_TRACE_DECODER_LIB"
            raise DecoderError(DecoderStatus.ERROR, f"{error}; {hint}") from error
        self._check(self._library.rocprof_trace_decoder_create_handle(ctypes.byref(self._handle)))

    def __enter__(self) -> "Decoder":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if self._handle.value:
            self._call("destroy_handle")
            self._handle = c_uint64()

    def info_string(self, info: int) -> str:
        return self._describe("info", info)

    def status_string(self, status: int) -> str:
        return self._describe("status", status)

    def load_code_object(
        self, data: Bytes | str | Path, load_id: int, load_addr: int = 0, load_size: int = 0
    ) -> None:
        """`data` is a code object, or its path. Its instructions serve parses without `isa`."""
        image = Path(data).read_bytes() if isinstance(data, str | Path) else bytes(data)
        place = map(c_uint64, (load_id, load_addr, load_size))
        self._call("codeobj_load", *place, image, c_uint64(len(image)))

    load_code_object_file = load_code_object

    def load_code_object_data(
        self, load_id: int, load_addr: int, load_size: int, data: Bytes
    ) -> None:
        self.load_code_object(data, load_id, load_addr, load_size)

    def unload_code_object(self, load_id: int) -> None:
        self._call("codeobj_unload", c_uint64(load_id))

    def set_record_filter(
        self, record_types: Iterable[int] | None = None, *, immediate: Iterable[int] = ()
    ) -> None:
        """Chooses what later parses deliver. The default is everything but MARKER."""
        wanted, one_by_one = set(record_types or ()), set(immediate)
        if not one_by_one <= wanted:
            raise ValueError("every immediate type must also be among record_types")
        if record_types is None:
            return self._call("set_record_filter", None)
        requests = b"".join(struct.pack("=QiI", 16, kind, kind in one_by_one) for kind in wanted)
        buffer = ctypes.create_string_buffer(requests)
        self._call("set_record_filter", (c_uint64 * 3)(24, ctypes.addressof(buffer), len(wanted)))

    def parse(
        self,
        data: Bytes,
        isa: IsaProvider | None = None,
        *,
        on_batch: OnBatch | None = None,
        collect: bool = True,
    ) -> TraceRecords:
        """Decodes one shader engine's stream. With `collect=False`, only `on_batch` sees it."""
        return self.parse_chunks([data], isa, on_batch=on_batch, collect=collect)

    def parse_file(
        self,
        path: str | Path,
        isa: IsaProvider | None = None,
        *,
        on_batch: OnBatch | None = None,
        collect: bool = True,
    ) -> TraceRecords:
        return self.parse(Path(path).read_bytes(), isa, on_batch=on_batch, collect=collect)

    def parse_chunks(
        self,
        chunks: Iterable[Bytes],
        isa: IsaProvider | None = None,
        *,
        on_batch: OnBatch | None = None,
        collect: bool = True,
    ) -> TraceRecords:
        """Decodes each chunk as a stream of its own, and gathers the records of all."""
        parse = _Parse(isa, on_batch, collect)
        self._call("set_isa_callback", parse.isa_callback, None)
        try:
            for chunk in map(bytes, chunks):
                self._call("parse", chunk, c_uint64(len(chunk)), parse.trace_callback, None)
        except DecoderError:
            if parse.failure is None:
                raise
        finally:
            self._call("set_isa_callback", None, None)
        if parse.failure is not None:
            raise parse.failure
        return parse.records

    def _call(self, name: str, *arguments: object) -> None:
        self._check(self._library[f"rocprof_trace_decoder_{name}"](self._handle, *arguments))

    def _check(self, status: int) -> None:
        if status != DecoderStatus.SUCCESS:
            raise DecoderError(status, self.status_string(status))

    def _describe(self, what: str, value: int) -> str:
        function = self._library[f"rocprof_trace_decoder_get_{what}_string"]
        function.restype = c_char_p
        text: bytes = function(int(value))
        return text.decode()
