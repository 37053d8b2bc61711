// The functions of librocprof-trace-decoder.so: argument checks, handles, and exceptions as
// statuses.
#include <memory>
#include <mutex>

#include "threadtrace/abi/session.h"

namespace {

using namespace waveprof::threadtrace;
using namespace waveprof::threadtrace::abi;
using Handle = rocprof_trace_decoder_handle_t;

constexpr Status kSuccess = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS;
constexpr Status kFailure = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR;
constexpr Status kNoRoom = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES;
constexpr Status kBadArgument = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT;
constexpr Status kBadStream = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA;
constexpr Status kUnsupported = ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED;

struct SharedSession {
  std::mutex mutex;
  Session session;
};

struct Handles {
  std::mutex mutex;
  std::map<uint64_t, std::shared_ptr<SharedSession>> sessions;
  uint64_t last = 0;
};

// Never destroyed: profilers decode from their exit handlers.
Handles& handles() {
  static auto* all = new Handles;
  return *all;
}

void require(bool condition, Status otherwise = kBadArgument) {
  if (!condition) throw Stop{otherwise};
}

template <class Work>
Status guarded(Status for_bad_input, Work work) {
  try {
    work();
    return kSuccess;
  } catch (const Stop& stop) {
    return stop.status;
  } catch (const UnsupportedChip&) {
    return kUnsupported;
  } catch (const waveprof::binary::amdgpu::NoDisassembler&) {
    return kUnsupported;
  } catch (const waveprof::Error&) {
    return for_bad_input;
  } catch (const std::bad_alloc&) {
    return kNoRoom;
  } catch (const std::exception&) {
    return kFailure;
  }
}

std::shared_ptr<SharedSession> find(Handle handle) {
  const std::lock_guard lock(handles().mutex);
  const auto found = handles().sessions.find(handle.handle);
  require(found != handles().sessions.end());
  return found->second;
}

template <class Work>
Status with_session(Handle handle, Work work, Status for_bad_input = kBadStream) {
  return guarded(for_bad_input, [&] {
    const std::shared_ptr<SharedSession> shared = find(handle);
    const std::lock_guard lock(shared->mutex);
    work(shared->session);
  });
}

std::string_view bytes_of(const void* data, uint64_t size) {
  require(data != nullptr && size > 0);
  return {static_cast<const char*>(data), size};
}

Filter read_filter(const rocprofiler_thread_trace_decoder_record_filter_t& given) {
  using Request = rocprofiler_thread_trace_decoder_record_request_t;
  require(given.size >= sizeof given && (given.records != nullptr || given.record_count == 0));
  Filter filter{.wanted = {}};
  const auto* at = reinterpret_cast<const char*>(given.records);
  for (uint64_t i = 0; i < given.record_count; ++i) {
    const auto& request = *reinterpret_cast<const Request*>(at);
    const auto type = static_cast<size_t>(request.type);
    require(request.size >= sizeof request && type < filter.wanted.size());
    filter.wanted.set(type);
    filter.immediate[type] =
        (request.flags & ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REQUEST_FLAGS_IMMEDIATE) != 0;
    at += request.size;
  }
  return filter;
}

const char* pick(std::span<const char* const> texts, size_t index) {
  return index < texts.size() ? texts[index] : "unknown";
}

}  // namespace

Status rocprof_trace_decoder_get_version(rocprof_trace_decoder_version_t* version) {
  if (version == nullptr) return kBadArgument;
  *version = {sizeof *version, 0, 2, 2};
  return kSuccess;
}

const char* rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info) {
  static constexpr const char* kTexts[] = {
      "NONE",
      "Data Lost: tokens are missing or damaged; `waveprof decode` says where.",
      "Stitch Incomplete: some instructions do not match the code, and have no address.",
      "Wave Incomplete: the trace ends while a traced wave is running.",
      "Marker Incomplete: some markers, or their data, are missing.",
  };
  return pick(kTexts, info);
}

const char* rocprof_trace_decoder_get_status_string(Status status) {
  static constexpr const char* kTexts[] = {
      "SUCCESS",
      "ERROR",
      "ERROR_OUT_OF_RESOURCES",
      "ERROR_INVALID_ARGUMENT",
      "ERROR_INVALID_SHADER_DATA: not a thread trace",
      "ERROR_NOT_IMPLEMENTED: a gfx1250 or newer trace, or no LLVM that can disassemble the code",
  };
  return pick(kTexts, status);
}

Status rocprof_trace_decoder_parse_data(rocprof_trace_decoder_se_data_callback_t se_data_callback,
                                        rocprof_trace_decoder_trace_callback_t trace_callback,
                                        rocprof_trace_decoder_isa_callback_t isa_callback,
                                        void* userdata) {
  return guarded(kBadStream, [&] {
    require(se_data_callback != nullptr && trace_callback != nullptr && isa_callback != nullptr);
    Session session;
    session.instructions = {isa_callback, userdata};
    session.streams = {se_data_callback, userdata};
    session.parse({}, {trace_callback, userdata});
  });
}

Status rocprof_trace_decoder_create_handle(Handle* handle) {
  return guarded(kFailure, [&] {
    require(handle != nullptr);
    const std::lock_guard lock(handles().mutex);
    handle->handle = ++handles().last;
    handles().sessions[handle->handle] = std::make_shared<SharedSession>();
  });
}

Status rocprof_trace_decoder_destroy_handle(Handle handle) {
  const std::lock_guard lock(handles().mutex);
  return handles().sessions.erase(handle.handle) > 0 ? kSuccess : kBadArgument;
}

Status rocprof_trace_decoder_codeobj_load(Handle handle, uint64_t load_id, uint64_t load_addr,
                                          uint64_t load_size, const void* data,
                                          uint64_t data_size) {
  const auto load = [&](Session& session) {
    session.load(load_id, load_addr, load_size, bytes_of(data, data_size));
  };
  return with_session(handle, load, kFailure);
}

Status rocprof_trace_decoder_codeobj_unload(Handle handle, uint64_t load_id) {
  return with_session(handle,
                      [&](Session& session) { require(session.unload(load_id), kFailure); });
}

Status rocprof_trace_decoder_set_isa_callback(Handle handle,
                                              rocprof_trace_decoder_isa_callback_t callback,
                                              void* userdata) {
  return with_session(handle,
                      [&](Session& session) { session.instructions = {callback, userdata}; });
}

Status rocprof_trace_decoder_set_se_data_callback(Handle handle,
                                                  rocprof_trace_decoder_se_data_callback_t callback,
                                                  void* userdata) {
  return with_session(handle, [&](Session& session) { session.streams = {callback, userdata}; });
}

Status rocprof_trace_decoder_set_record_filter(
    Handle handle, const rocprofiler_thread_trace_decoder_record_filter_t* filter) {
  return with_session(handle, [&](Session& session) {
    session.filter = filter != nullptr ? read_filter(*filter) : Filter();
  });
}

Status rocprof_trace_decoder_parse(Handle handle, const void* data, uint64_t data_size,
                                   rocprof_trace_decoder_trace_callback_t trace_callback,
                                   void* userdata) {
  return with_session(handle, [&](Session& session) {
    require(trace_callback != nullptr);
    const bool has_callback = session.streams.function != nullptr;
    if (!has_callback && data_size == 0) return;
    session.parse(has_callback ? "" : bytes_of(data, data_size),
                  {trace_callback, userdata, session.filter});
  });
}

Status rocprof_trace_decoder_quick_scan(Handle handle, uint64_t chunk_index, const void* data,
                                        uint64_t data_size,
                                        rocprof_trace_decoder_trace_callback_t trace_callback,
                                        void* userdata) {
  return with_session(handle, [&](Session& session) {
    if (data_size == 0) return;  // how callers ask whether scanning is supported
    require(trace_callback != nullptr);
    session.scan(chunk_index, bytes_of(data, data_size),
                 {trace_callback, userdata, session.filter});
  });
}

Status rocprof_trace_decoder_build_standalone(Handle handle, uint64_t chunk_index, const void* data,
                                              uint64_t data_size, uint64_t offset_begin,
                                              uint64_t offset_end, void* data_out,
                                              uint64_t* size_out) {
  return with_session(handle, [&](Session& session) {
    require(size_out != nullptr && offset_begin <= offset_end && offset_end <= data_size);
    const std::string stream =
        session.cut(chunk_index, bytes_of(data, data_size), offset_begin, offset_end);
    require(std::exchange(*size_out, stream.size()) >= stream.size(), kNoRoom);
    require(data_out != nullptr);
    stream.copy(static_cast<char*>(data_out), stream.size());
  });
}
