#include "agent/rocm/contexts.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/gpu/driver_blocks.h"
#include "agent/pauses.h"
#include "agent/rocm/graphs.h"
#include "agent/rocm/inventory.h"
#include "agent/rocm/sdk_exit.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

using sdk::Status;

struct Context {
  sdk::Handle handle;
  Runs runs;
  bool started = false;
};

struct Buffer {
  void (*deliver)(Batch);
  const char* loss_name;
  sdk::Handle handle = 0;
  uint64_t dropped = 0;
  bool has_failed = false;
};

// The settings that decide which services the tool asks the SDK for.
std::string services_asked_for() {
  std::string values;
  for (const char* name :
       {variable::kKernels, variable::kCopies, variable::kAllocations, variable::kRuntimeApi,
        variable::kDriverApi, variable::kCounters, variable::kPcSampling, variable::kThreadTrace}) {
    values.append(or_empty(agent::setting(name))).push_back('\n');
  }
  return values;
}

// Starts and stops the contexts as recording begins, pauses and ends.
class Switchboard final : public agent::Listener {
 public:
  std::vector<Context> contexts;
  std::vector<Buffer*> buffers;

  void started() override {
    if (services_asked_for() != services_) {
      agent::warn(
          "the GPU work that is recorded is of the kinds that the first attach asked for: "
          "rocprofiler-sdk takes a configuration only once");
    }
    define_devices();
    agent::forget_blocks();  // frees are not seen between attaches
    change([this] {
      is_recording_ = true;
      is_collecting_ = agent::collecting();
    });
  }

  void collecting_changed(bool collecting) override {
    if (usable_ && !collecting) agent::record_collecting(false);
    change([&] { is_collecting_ = collecting; });
    if (!collecting) flush();
    if (usable_ && collecting) agent::record_collecting(true);
  }

  void stopping() override {
    change([this] { is_recording_ = is_collecting_ = false; });
    flush();
  }

  // A worker that is forked before the runtime starts can use the GPU, and the SDK makes its
  // threads anew there. Later on, a child has no GPU.
  void forked() override {
    if (has_runtime_) {
      usable_ = false;
      return skip_exit_of_sdk();
    }
    std::construct_at(&mutex_);  // its holder may be gone
    change([this] {
      is_child_ = true;
      is_collecting_ = agent::collecting();
    });
    agent::follow_other_processes();
  }

  void note_runtime_start() {
    if (has_runtime_.load(std::memory_order_relaxed) || has_runtime_.exchange(true)) return;
    number_gpus_as_hip_does();
    change([] {});
    if (std::ranges::count(contexts, Runs::kInFirstProcess, &Context::runs) == 0) return;
    guard_unloading_of_code();
    if (is_child_) {
      agent::warn(
          "a process that was forked after ROCm was loaded takes no PC samples; start it anew, "
          "as Python's 'spawn' does");
    }
  }

  // Makes a change to the state, and then starts or stops what depends on it.
  void change(const auto& make_change) {
    if (!usable_) return;
    const std::lock_guard lock(mutex_);
    make_change();
    for (Context& context : contexts) {
      if (!usable_ || is_wanted(context) == context.started) continue;
      context.started = !context.started;
      const Status status =
          context.started ? api.start_context(context.handle) : api.stop_context(context.handle);
      // At exit and on detach, the SDK may have just stopped it, or take no more starts.
      if (status == Status::kFinalized || status == Status::kContextNotFound ||
          status == Status::kConfigurationLocked) {
        continue;
      }
      check(status, context.started ? "start collecting" : "stop collecting");
    }
  }

  void flush() {
    if (!usable_ || !has_runtime_) return;
    const std::lock_guard lock(mutex_);
    for (Buffer* buffer : buffers) {
      if (!usable_ || buffer->has_failed) continue;
      const Status status = api.flush_buffer(buffer->handle);
      if (status == Status::kBufferBusy || status == Status::kFinalized) continue;
      buffer->has_failed = !check(status, "flush a rocprofiler buffer");
    }
  }

  // The agent's own detach comes next, and starts again what must always run.
  void note_detach() {
    flush();
    const std::lock_guard lock(mutex_);
    for (Context& context : contexts) context.started = false;
  }

  // The SDK takes no more calls after this.
  void note_end() {
    flush();
    change([this] { usable_ = false; });
  }

 private:
  bool is_wanted(const Context& context) const {
    switch (context.runs) {
      case Runs::kAlways:
        return true;
      case Runs::kWhileRecording:
        return is_recording_;
      case Runs::kToTheEnd:
        return context.started || is_recording_;
      case Runs::kWithRuntime:
        return context.started || (is_recording_ && has_runtime_);
      case Runs::kWhileCollectingOrCapturing:
        return is_collecting_ || (is_recording_ && is_any_stream_captured());
      case Runs::kInFirstProcess:
        return is_collecting_ && has_runtime_ && !is_child_;
      default:
        return is_collecting_;
    }
  }

  const std::string services_ = services_asked_for();
  std::mutex mutex_;
  std::atomic<bool> usable_ = true;
  std::atomic<bool> has_runtime_ = false;
  bool is_recording_ = false;
  bool is_collecting_ = false;
  bool is_child_ = false;
};

Switchboard& switchboard() {
  static auto* const instance = new Switchboard;
  return *instance;
}

}  // namespace

sdk::Handle create_context(Runs runs) {
  sdk::Handle handle = 0;
  if (check(api.create_context(&handle), "create a rocprofiler context")) {
    switchboard().contexts.push_back({handle, runs});
  }
  return handle;
}

void trace(sdk::Handle context, sdk::Kind kind, sdk::TracingCallback callback,
           std::span<const int32_t> operations, void* data) {
  check(api.configure_callback_tracing_service(context, kind, operations.data(), operations.size(),
                                               callback, data),
        "trace rocprofiler's domain " + std::to_string(static_cast<uint32_t>(kind)));
}

sdk::Handle create_buffer(sdk::Handle context, size_t bytes, size_t watermark,
                          void (*deliver)(Batch), const char* loss_name) {
  const auto on_records = [](sdk::Handle, sdk::Handle, sdk::RecordHeader** headers, size_t count,
                             void* data, uint64_t dropped) {
    Buffer& buffer = *static_cast<Buffer*>(data);
    if (dropped > buffer.dropped) {
      agent::count_loss(buffer.loss_name, dropped - buffer.dropped);
      buffer.dropped = dropped;
    }
    if (headers != nullptr) buffer.deliver({headers, count});
  };
  auto* buffer = new Buffer{deliver, loss_name};
  if (!check(api.create_buffer(context, bytes, watermark, sdk::kLosslessPolicy, on_records, buffer,
                               &buffer->handle),
             "create a rocprofiler buffer")) {
    delete buffer;
    return 0;
  }
  switchboard().buffers.push_back(buffer);
  return buffer->handle;
}

void flush_buffers() {
  switchboard().flush();
}

void run_contexts() {
  static constexpr int32_t kOfHsa[] = {sdk::kHsaStarted};
  const auto on_start = [](sdk::CallbackRecord record, uint64_t*, void*) {
    if (record.operation == sdk::kHsaStarted) note_runtime_start();
  };
  trace(create_context(Runs::kAlways), sdk::Kind::kRuntimeStart, on_start, kOfHsa);
  agent::add_listener(switchboard());
  agent::follow_other_processes();
}

void update_contexts() {
  switchboard().change([] {});
}

void note_runtime_start() {
  switchboard().note_runtime_start();
}

void note_detach() {
  switchboard().note_detach();
}

void note_end_of_sdk() {
  switchboard().note_end();
}

}  // namespace waveprof::rocm
