#include "agent/probes/throttle.h"

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/probes/call_tree.h"

namespace waveprof::agent::probes {

void throttle_if_short(binary::patch::Site& site, const binary::patch::RuntimeOptions& options) {
  const uint64_t calls = site.calls.exchange(0);
  const uint64_t total_ticks = site.ticks.exchange(0);
  if (calls < options.throttle_calls) return;  // another thread was first
  const uint64_t mean_ns = to_nanoseconds(total_ticks) / calls;
  if (mean_ns >= options.throttle_ns || !site.enabled.exchange(false)) return;
  FixedText<512> text;
  text.add("throttled after ").add(calls).add(" calls of ").add(mean_ns).add(" ns on average: ");
  note(text.add(site.name).view());
  count_loss("throttled_functions");
}

}  // namespace waveprof::agent::probes
