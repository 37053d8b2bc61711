#include "launch/gpu/kernel_request.h"

#include <bit>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof::launch {
namespace {

std::string parse_range(std::string_view text) {
  const size_t separator = text.find_first_of("-:");
  const std::optional<uint64_t> first = parse_unsigned(text.substr(0, separator));
  const std::optional<uint64_t> last =
      separator == std::string_view::npos ? first : parse_unsigned(text.substr(separator + 1));
  if (!first || !last || *first == 0 || *last < *first) {
    fail_usage("'{}' is no range of iterations; they count from 1, as in 3, 2-4 or 2:4", text);
  }
  return first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last);
}

const SamplingMethod& find_method(const Sampling& wanted,
                                  const std::vector<SamplingMethod>& methods) {
  std::vector<std::string> offered;
  for (const SamplingMethod& method : methods) {
    if ((wanted.method.empty() || wanted.method == method.name) &&
        (wanted.unit.empty() || wanted.unit == method.unit)) {
      return method;
    }
    offered.push_back(fmt::format("{} by {}", method.name, method.unit));
  }
  if (offered.empty()) fail("this GPU or its driver has no PC sampling");
  fail_usage("this GPU has no {} PC sampling{}; it has {}",
             wanted.method.empty() ? "such" : wanted.method,
             wanted.unit.empty() ? "" : " by " + wanted.unit, join(offered, " and "));
}

void add_counters(const KernelRequest& request, Variables& variables) {
  using enum KernelRequest::Turns;
  std::vector<std::string> lists;
  for (const CounterSet& set : request.counter_sets) {
    // Collectors keep every instance of a counter, so all channels come with its plain name.
    lists.push_back(replace_all(join(set, ","), "[]", ""));
    if (request.turns == kPasses) break;
  }
  variables[variable::kCounters] = join(lists, ";");
  if (!request.extra_counters.empty()) variables[variable::kExtraCounters] = request.extra_counters;
  if (lists.size() < 2) return;
  std::string& rotation = variables[variable::kCounterRotation];
  rotation = std::to_string(request.dispatches_per_turn);
  if (request.turns == kOfEachKernel) rotation = "kernel";
  if (request.turns == kOfEachLaunchSize) rotation = "kernel_launch_params";
}

}  // namespace

void KernelFilter::check() const {
  for (const std::string& pattern : {include, exclude}) {
    if (!pattern.empty()) const Pattern compiled(pattern);
  }
  iteration_ranges();
}

std::string KernelFilter::iteration_ranges() const {
  std::vector<std::string> ranges;
  for (const std::string& word : iterations) {
    for (const std::string_view range : split(word, "[], ")) ranges.push_back(parse_range(range));
  }
  return join(ranges, ",");
}

Sampling complete_sampling(const Sampling& wanted, const std::vector<SamplingMethod>& methods) {
  const SamplingMethod& method = find_method(wanted, methods);
  const int64_t interval = wanted.interval.value_or(method.default_interval);
  const auto magnitude = static_cast<uint64_t>(interval);
  if (interval <= 0 || magnitude < method.min_interval || magnitude > method.max_interval ||
      (method.power_of_two && !std::has_single_bit(magnitude))) {
    fail_usage("--pc-sampling-interval: {} sampling takes {} from {}{} ({}), not {}", method.name,
               method.power_of_two ? "a power of two" : "a whole number", method.min_interval,
               method.max_interval < INT64_MAX ? fmt::format(" to {}", method.max_interval) : "",
               method.unit == "time" ? "microseconds" : method.unit, interval);
  }
  return {method.name, method.unit, interval};
}

void KernelRequest::add_variables(Variables& variables) const {
  const auto set = [&variables](const char* name, const std::string& value) {
    if (!value.empty()) variables[name] = replace_all(value, "\\d", "[0-9]");
  };
  set(variable::kKernelInclude, filter.include);
  set(variable::kKernelExclude, filter.exclude);
  set(variable::kKernelIterations, filter.iteration_ranges());
  if (!counter_sets.empty()) add_counters(*this, variables);
  if (!empties_cache) set(variable::kCacheControl, "none");
  if (pc_sampling) {
    set(variable::kPcSampling, pc_sampling->method);
    set(variable::kPcSamplingUnit, pc_sampling->unit);
    set(variable::kPcSamplingInterval, std::to_string(*pc_sampling->interval));
    set(variable::kPcSamplingBeta, "1");
  }
  if (thread_trace) {
    thread_trace->add_variables(variables);
    variables.try_emplace(variable::kKernelIterations, "1");
  }
}

}  // namespace waveprof::launch
