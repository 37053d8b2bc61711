// Times a tool's callbacks, for the benchmark.
#include <algorithm>
#include <numeric>

#include "simulator.h"

namespace simulated {

std::map<std::string, Cost> time_callbacks(size_t count) {
  std::map<std::string, Cost> costs;
  const auto time = [&](const char* name, Kind kind, int32_t wanted, const auto& one_record) {
    for (Context& context : contexts()) {
      if (!context.subscriptions.contains(kind)) continue;
      const Subscription& subscription = context.subscriptions.at(kind);
      if (!subscription.has(wanted)) continue;
      CallbackRecord record{.context_id = context.handle, .thread_id = 1, .kind = kind};
      uint64_t call_data = 0;
      const auto tell = [&](int32_t operation, Phase phase, void* payload) {
        record.operation = operation;
        record.phase = phase;
        record.payload = payload;
        subscription.callback(record, &call_data, subscription.data);
      };
      constexpr size_t kBatch = 100;
      std::vector<double> batches(count / kBatch);
      for (double& cost : batches) {
        const uint64_t start = now();
        for (size_t index = 0; index < kBatch; ++index) {
          ++record.correlation_id.internal;
          one_record(tell);
        }
        cost = static_cast<double>(now() - start) / kBatch;
      }
      std::sort(batches.begin(), batches.end());
      costs[name] = {std::accumulate(batches.begin(), batches.end(), 0.0) / batches.size(),
                     batches[batches.size() / 2]};
    }
  };
  const int32_t launch_call = hip_operation("hipLaunchKernel");
  uint64_t arguments[] = {64, 0, 0, 0, 0, 0, 0, create_stream()};
  time("call", Kind::kHipRuntime, launch_call, [&](const auto& tell) {
    tell(launch_call, Phase::kEnter, arguments);
    tell(launch_call, Phase::kExit, arguments);
  });
  // Work is issued inside a call.
  call(Kind::kRccl, 0, [&] {
    DispatchData dispatch{sizeof dispatch, now(), now(), {.agent_id = kGpu, .kernel_id = 1}};
    time("kernel", Kind::kDispatch, kDispatchComplete, [&](const auto& tell) {
      tell(kDispatchEnqueue, Phase::kEnter, &dispatch);
      tell(kDispatchEnqueue, Phase::kExit, &dispatch);
      tell(kDispatchComplete, Phase::kNone, &dispatch);
    });
    CopyData copy{sizeof copy, now(), now(), kGpu, kCpu, 4096};
    time("copy", Kind::kCopy, kHostToDevice, [&](const auto& tell) {
      tell(kHostToDevice, Phase::kEnter, &copy);
      tell(kHostToDevice, Phase::kExit, &copy);
    });
  });
  return costs;
}

}  // namespace simulated
