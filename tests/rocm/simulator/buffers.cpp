// Buffers. Each batch is delivered on a thread that is not the program's, one at a time.
#include <thread>

#include "simulator.h"

namespace simulated {
namespace {

struct Buffer {
  Handle context;
  size_t watermark;
  BufferCallback callback;
  void* data;

  std::mutex mutex;
  std::deque<std::string> payloads;
  std::vector<RecordHeader> headers;
  size_t bytes = 0;
  uint64_t dropped = 0;
};

constexpr Handle kFirstBuffer = 300;
auto& buffers = *new std::deque<Buffer>;
thread_local bool in_callback = false;

void deliver(Buffer& buffer, Handle handle) {
  if (buffer.headers.empty()) return;
  std::vector<RecordHeader*> pointers;
  pointers.reserve(buffer.headers.size());
  for (RecordHeader& header : buffer.headers) pointers.push_back(&header);
  std::thread([&] {
    in_callback = true;
    buffer.callback(buffer.context, handle, pointers.data(), pointers.size(), buffer.data,
                    buffer.dropped);
  }).join();
  buffer.headers.clear();
  buffer.payloads.clear();
  buffer.bytes = 0;
}

}  // namespace

void put_in_buffer(Handle handle, Category category, uint32_t kind, const void* record) {
  Buffer& buffer = buffers.at(handle - kFirstBuffer);
  const std::lock_guard lock(buffer.mutex);
  const uint64_t size = *static_cast<const uint64_t*>(record);
  buffer.headers.push_back(
      {category, kind,
       buffer.payloads.emplace_back(static_cast<const char*>(record), size).data()});
  buffer.bytes += size;
  if (buffer.bytes >= buffer.watermark) deliver(buffer, handle);
}

void put_in_buffers(uint32_t kind, const void* record) {
  for (const Context& context : contexts()) {
    if (!context.active || !context.buffers.contains(kind)) continue;
    put_in_buffer(context.buffers.at(kind), Category::kTracing, kind, record);
  }
}

void drop_from_buffer(Handle handle) {
  Buffer& buffer = buffers.at(handle - kFirstBuffer);
  const std::lock_guard lock(buffer.mutex);
  ++buffer.dropped;
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_create_buffer(Handle context, size_t size, size_t watermark, uint32_t /*policy*/,
                                 BufferCallback callback, void* data, Handle* handle) {
  FAIL_ON_REQUEST();
  Status status = Status::kSuccess;
  if (context_to_configure(context, status) == nullptr) return status;
  if (watermark > size || *handle != 0)
    return reject(Status::kInvalidArgument, "a buffer's arguments");
  *handle = kFirstBuffer + buffers.size();
  buffers.emplace_back(context, watermark, callback, data);
  return status;
}

Status rocprofiler_flush_buffer(Handle handle) {
  FAIL_ON_REQUEST();
  if (stage == Stage::kFinalized) return reject(Status::kFinalized, "a flush after the end");
  if (handle - kFirstBuffer >= buffers.size())
    return reject(Status::kBufferNotFound, "an unknown buffer");
  Buffer& buffer = buffers[handle - kFirstBuffer];
  // The real SDK would wait for ever.
  if (in_callback) return reject(Status::kError, "a flush that cannot end");
  const std::lock_guard lock(buffer.mutex);
  deliver(buffer, handle);
  return Status::kSuccess;
}

Status rocprofiler_configure_buffer_tracing_service(Handle handle, uint32_t kind,
                                                    const int32_t* /*operations*/, size_t /*count*/,
                                                    Handle buffer) {
  FAIL_ON_REQUEST();
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  if (kind == kMigrationRecords && version() <= 10300) die("a page with no preferred place");
  if (buffer == 0) return Status::kBufferNotFound;
  context->buffers[kind] = buffer;
  return status;
}
