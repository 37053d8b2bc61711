#pragma once

#include <cstdint>
#include <string_view>

namespace waveprof::model {

// Nanoseconds on the recording host's CLOCK_BOOTTIME, for CPU and GPU alike.
using Time = uint64_t;

// Rows of the catalog. Id 0 is "none" in each table, and the empty string.
enum class StringId : uint32_t {};
enum class ProcessId : uint32_t {};
enum class ThreadId : uint32_t {};
enum class DeviceId : uint32_t {};
enum class StreamId : uint32_t {};
enum class CodeObjectId : uint32_t {};
enum class SymbolId : uint32_t {};
enum class InstructionId : uint32_t {};
enum class CounterId : uint32_t {};
enum class SeriesId : uint32_t {};
enum class FrameId : uint32_t {};
enum class StackId : uint32_t {};
enum class ScopeId : uint32_t {};
enum class AttributeId : uint32_t {};
enum class OperationId : uint32_t {};

template <class Id>
constexpr uint32_t index_of(Id id) {
  return static_cast<uint32_t>(id);
}

template <class Id>
constexpr bool is_set(Id id) {
  return id != Id{};
}

// Captures store the values of the enums below, so new ones go at the end of their group.

// A table refers only to itself and to those before it.
enum class Table : uint32_t {
  kStrings,
  kProcesses,
  kThreads,
  kDevices,
  kStreams,
  kCodeObjects,
  kSymbols,
  kInstructions,
  kCounters,
  kSeries,
  kFrames,
  kStacks,
  kScopes,
  kAttributes,
  kOperations,

  kSpans = 32,
  kKernels,
  kCopies,
  kAllocations,
  kSamples,
  kOffCpu,
  kCounterValues,
  kSeriesPoints,
  kPcSamples,
  kCallTotals,
  kWaits,
  kMemoryEvents,
  kStandstills,
};
inline constexpr uint32_t kEventTableCount =
    index_of(Table::kStandstills) - index_of(Table::kSpans) + 1;
inline constexpr uint32_t kCatalogTableCount = index_of(Table::kOperations) + 1;

// Where a span comes from.
enum class Domain : uint32_t {
  kRange,     // ROCTx, NVTX and the user API
  kKokkos,    // Kokkos regions and kernels
  kFunction,  // instrumented functions and loops
  kPython,    // traced Python functions
  kOperator,  // framework operators, such as aten::add
  kCudaRuntime,
  kCudaDriver,
  kHipRuntime,
  kHipCompiler,
  kHsaCore,
  kHsaAmd,
  kHsaImage,
  kHsaFinalizer,
  kRccl,
  kNccl,
  kMpi,
  kOpenMp,
  kPthread,
  kRocDecode,
  kRocJpeg,
  kOtherApi,
};

// Regions that the program named itself.
constexpr bool is_range(Domain domain) {
  return domain == Domain::kRange || domain == Domain::kKokkos;
}

// The program's own calls. Whatever is neither this nor a range is a call into a library's API.
constexpr bool is_call(Domain domain) {
  return domain == Domain::kFunction || domain == Domain::kPython || domain == Domain::kOperator;
}

constexpr bool is_api(Domain domain) {
  return !is_range(domain) && !is_call(domain);
}

enum class Vendor : uint32_t { kUnknown, kAmd, kNvidia };
enum class DeviceKind : uint32_t { kGpu, kCpu, kOther };
enum class CopyKind : uint32_t {
  kUnknown,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kHostToHost,
  kPeerToPeer,
  kMemset,
};
enum class MemoryKind : uint32_t {
  kUnknown,
  kDevice,
  kPageable,
  kPinned,
  kManaged,
  kVirtual,
  kScratch,
};

std::string_view name_of(Domain domain);
std::string_view name_of(CopyKind kind);
std::string_view name_of(MemoryKind kind);

}  // namespace waveprof::model
