#include "agent/gpu/dispatch_filter.h"

#include <cxxabi.h>
#include <regex.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>

#include "agent/gpu/text_settings.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

std::string readable_name(std::string_view mangled) {
  if (mangled.ends_with(".kd")) mangled.remove_suffix(3);  // AMD names the kernel's descriptor
  std::string name(mangled);
  if (!name.starts_with("_Z")) return name;
  if (char* demangled = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    name = demangled;
    std::free(demangled);
  }
  return name;
}

// The launcher has checked the pattern.
class NamePattern {
 public:
  explicit NamePattern(const char* setting_name) {
    const std::string_view pattern = text_setting(setting_name);
    given_ = !pattern.empty() &&
             regcomp(&compiled_, std::string(pattern).c_str(), REG_EXTENDED | REG_NOSUB) == 0;
  }
  NamePattern(const NamePattern&) = delete;
  NamePattern& operator=(const NamePattern&) = delete;
  ~NamePattern() {
    if (given_) regfree(&compiled_);
  }

  bool given() const { return given_; }
  bool matches(const std::string& name) const {
    return given_ && regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
  bool given_ = false;
};

struct IterationRange {
  uint64_t first;
  uint64_t last;
};

struct KernelHistory {
  bool wanted = false;
  uint64_t dispatches = 0;
  uint64_t turns = 0;
  std::map<std::tuple<uint64_t, uint32_t, uint32_t>, uint64_t> turns_by_shape;
};

}  // namespace

struct DispatchFilter::State {
  KernelHistory& history_of(std::string_view mangled_name) {
    const auto known = kernels.find(mangled_name);
    if (known != kernels.end()) return known->second;
    const std::string name = readable_name(mangled_name);
    KernelHistory& history = kernels[std::string(mangled_name)];
    history.wanted = (!include.given() || include.matches(name)) && !exclude.matches(name);
    return history;
  }

  bool wants_iteration(uint64_t iteration) const {
    const auto holds = [iteration](const IterationRange& range) {
      return range.first <= iteration && iteration <= range.last;
    };
    return iterations.empty() || std::any_of(iterations.begin(), iterations.end(), holds);
  }

  uint64_t next_turn(KernelHistory& history, const LaunchShape& shape) {
    if (turn_length > 0) return selected++ / turn_length;
    if (rotation == "kernel") return history.turns++;
    return history.turns_by_shape[{shape.work_items, shape.workgroup_size, shape.shared_bytes}]++;
  }

  const NamePattern include{variable::kKernelInclude};
  const NamePattern exclude{variable::kKernelExclude};
  const std::string rotation{text_setting(variable::kCounterRotation)};
  const uint64_t turn_length = std::strtoull(rotation.c_str(), nullptr, 10);
  std::vector<IterationRange> iterations;

  std::mutex mutex;
  std::map<std::string, KernelHistory, std::less<>> kernels;
  uint64_t selected = 0;
};

DispatchFilter::DispatchFilter() : state_(std::make_unique<State>()) {
  for (const std::string& set : list_setting(variable::kCounters, ';')) {
    counter_sets_.push_back(pieces_of(set, ','));
  }
  for (const std::string& range : list_setting(variable::kKernelIterations)) {
    char* dash = nullptr;
    const uint64_t first = std::strtoull(range.c_str(), &dash, 10);
    const uint64_t last = *dash == '-' ? std::strtoull(dash + 1, nullptr, 10) : first;
    state_->iterations.push_back({first, last});
  }
}

DispatchFilter::~DispatchFilter() = default;

std::optional<size_t> DispatchFilter::select(std::string_view mangled_name,
                                             const LaunchShape& shape) {
  const std::lock_guard lock(state_->mutex);
  KernelHistory& history = state_->history_of(mangled_name);
  if (!history.wanted || !state_->wants_iteration(++history.dispatches)) return std::nullopt;
  if (counter_sets_.size() < 2) return 0;
  return state_->next_turn(history, shape) % counter_sets_.size();
}

}  // namespace waveprof::agent
