#include "threadtrace/other_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <exception>

#include "base/files.h"
#include "rocprof_trace_decoder/rocprof_trace_decoder.h"

namespace waveprof::threadtrace {
namespace {

using Status = rocprofiler_thread_trace_decoder_status_t;
using RecordType = rocprofiler_thread_trace_decoder_record_type_t;
using LibraryWave = rocprofiler_thread_trace_decoder_wave_t;

struct Library {
  std::string path;
  decltype(&rocprof_trace_decoder_parse_data) parse;
  decltype(&rocprof_trace_decoder_get_info_string) describe_info;
  decltype(&rocprof_trace_decoder_get_status_string) describe_status;
};

// Later versions may have longer records, which then start with their size.
template <class Record, class Visit>
void for_each(const void* records, uint64_t count, Visit visit) {
  for (const char* at = static_cast<const char*>(records); count > 0; --count) {
    const auto& record = *reinterpret_cast<const Record*>(at);
    visit(record);
    size_t size = sizeof record;
    if constexpr (requires { record.size; }) size = std::max<size_t>(size, record.size);
    at += size;
  }
}

class Parse {
 public:
  Parse(const Library& library, std::string_view stream, InstructionSource& source,
        Listener& listener)
      : library_(library),
        unread_(stream),
        summary_{read_header(stream)},
        table_(source, summary_.header),
        listener_(listener) {}

  StreamSummary run() {
    const Status status = library_.parse(give_stream, take_records, give_instruction, this);
    if (failure_) std::rethrow_exception(failure_);
    if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS) {
      fail("{} answers: {}", library_.path, library_.describe_status(status));
    }
    return summary_;
  }

 private:
  static uint64_t give_stream(uint8_t** buffer, uint64_t* size, void* self) {
    const std::string_view stream = std::exchange(static_cast<Parse*>(self)->unread_, {});
    *buffer = reinterpret_cast<uint8_t*>(const_cast<char*>(stream.data()));
    return *size = stream.size();
  }

  static Status take_records(RecordType type, void* records, uint64_t count, void* self) {
    auto& parse = *static_cast<Parse*>(self);
    return parse.guard([&] {
      parse.take(type, records, count);
      return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
    });
  }

  static Status give_instruction(char* text, uint64_t* memory_size, uint64_t* size, Pc pc,
                                 void* self) {
    auto& parse = *static_cast<Parse*>(self);
    return parse.guard([&] {
      const InstructionId id = parse.table_.find(parse.locate(pc));
      const std::string& found = parse.table_.text(id);
      *memory_size = parse.table_[id].size;
      if (*memory_size == 0) return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT;
      if (std::exchange(*size, found.size()) < found.size()) {
        return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES;
      }
      found.copy(text, found.size());
      return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
    });
  }

  // No exception may pass through the library's frames.
  template <class Work>
  Status guard(Work work) {
    try {
      return work();
    } catch (...) {
      failure_ = std::current_exception();
      return ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR;
    }
  }

  Pc locate(Pc pc) const {
    return pc.code_object_id == 0 && pc.address != 0 ? table_.source().locate(pc.address) : pc;
  }

  void take(RecordType type, const void* records, uint64_t count);
  void take_wave(const LibraryWave& wave);

  const Library& library_;
  std::string_view unread_;
  StreamSummary summary_;
  InstructionTable table_;
  Listener& listener_;
  std::exception_ptr failure_;
};

void Parse::take(RecordType type, const void* records, uint64_t count) {
  switch (type) {
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE:
      return for_each<LibraryWave>(records, count, [&](auto& wave) { take_wave(wave); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY:
      return for_each<Occupancy>(records, count, [&](Occupancy record) {
        record.pc = locate(record.pc);
        listener_.on_occupancy(record);
      });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH:
      return for_each<Dispatch>(records, count, [&](Dispatch record) {
        record.entry_point = locate(record.entry_point);
        listener_.on_dispatch(record);
      });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT:
      return for_each<CounterSample>(records, count, [&](auto& r) { listener_.on_counters(r); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT:
      return for_each<Event>(records, count, [&](auto& r) { listener_.on_event(r); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA:
      return for_each<ShaderData>(records, count, [&](auto& r) { listener_.on_shader_data(r, 0); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME:
      return for_each<ClockPair>(records, count, [&](auto& r) { listener_.on_clock_pair(r); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD:
      return for_each<NeighbourIssue>(records, count,
                                      [&](auto& r) { listener_.on_neighbour_issue(r); });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY:
      return for_each<uint64_t>(records, count,
                                [&](auto hertz) { summary_.realtime_hertz = hertz; });
    case ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO:
      return for_each<rocprofiler_thread_trace_decoder_info_t>(records, count, [&](auto info) {
        summary_.problems.push_back({Problem::Kind::kCorrupt, 0, library_.describe_info(info)});
      });
    default:
      return;
  }
}

void Parse::take_wave(const LibraryWave& wave) {
  std::vector<Step> steps;
  for (const auto& step : std::span(wave.instructions_array, wave.instructions_size)) {
    const InstructionId id = is_known(step.pc) ? table_.find(locate(step.pc)) : kUnplaced;
    steps.push_back({step.time, step.duration, static_cast<int32_t>(step.stall), 0, id,
                     static_cast<Category>(step.category)});
  }
  const Slot slot{wave.cu, static_cast<uint8_t>(wave.simd % 4),
                  static_cast<uint8_t>(wave.wave_id % 32)};
  listener_.on_wave({.slot = slot, .begin = wave.begin_time, .end = wave.end_time, .steps = steps},
                    table_);
}

template <class Function>
void bind(void* handle, const std::string& path, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(handle, name));
  if (function == nullptr) fail("{} is not a thread-trace decoder: it lacks {}", path, name);
}

}  // namespace

std::function<decltype(decode_stream)> load_other_library(const std::string& path) {
  void* handle = dlopen((exists(path) ? absolute_path(path) : path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail("cannot load the decoder library: {}", dlerror());
  Library library{path};
  bind(handle, path, "rocprof_trace_decoder_parse_data", library.parse);
  bind(handle, path, "rocprof_trace_decoder_get_info_string", library.describe_info);
  bind(handle, path, "rocprof_trace_decoder_get_status_string", library.describe_status);
  return [library](std::string_view stream, InstructionSource& source, Listener& listener,
                   const DecodeOptions&) { return Parse(library, stream, source, listener).run(); };
}

}  // namespace waveprof::threadtrace
