// Times CUDA's API calls on the threads that make them. These spans are what ties GPU work to a
// thread and a range, and since they are written at once they survive a crash.
#pragma once

#include <cupti_callbacks.h>

namespace waveprof::cuda {

// Asks CUPTI for the calls that the settings need, and no others: each costs time in the program.
void watch_api_calls(CUpti_SubscriberHandle subscriber);

void on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);

template <class Params>
const Params& params_of(const CUpti_CallbackData& call) {
  return *static_cast<const Params*>(call.functionParams);
}

// While one exists, this thread's CUDA calls are the collector's own and are not recorded.
class OwnCalls {
 public:
  OwnCalls();
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

  static bool in_progress();
};

}  // namespace waveprof::cuda
