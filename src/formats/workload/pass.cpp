#include "formats/workload/pass.h"

#include "base/text.h"

namespace waveprof::formats {

NameIndex::NameIndex(std::vector<std::string>& names) : names_(names) {
  for (uint32_t i = 0; i < names.size(); ++i) places_.emplace(names[i], i);
}

uint32_t NameIndex::operator()(std::string_view name) {
  if (const auto known = places_.find(name); known != places_.end()) return known->second;
  places_.emplace(name, names_.size());
  names_.emplace_back(name);
  return names_.size() - 1;
}

CounterMatcher::CounterMatcher(const WantedCounters& wanted)
    : wanted_(wanted), keeps_all_(wanted.contains(kEveryCounter)) {
  for (const std::string& name : wanted) {
    const std::string plain = name.substr(0, name.find('@'));
    by_upper_name_[to_upper(plain)] = plain;
    by_upper_name_[to_upper(name)] = name;  // a converted workload has it under that name
  }
}

std::string CounterMatcher::find(const std::string& upper_name) const {
  const auto found = by_upper_name_.find(upper_name);
  return found == by_upper_name_.end() ? "" : found->second;
}

std::string CounterMatcher::match(std::string_view stored_name, bool has_sum) const {
  if (keeps_all_) return std::string(trim(stored_name));
  const std::string name = to_upper(trim(stored_name));
  if (std::string exact = find(name); !exact.empty()) return exact;
  const size_t bracket = name.find('[');
  const std::string base = name.substr(0, bracket);
  std::string sum = has_sum ? "" : find(base + "_SUM");
  // rocprofv3 adds up a plain counter's instances itself.
  if (bracket == std::string::npos) return sum;
  return sum.empty() && find(base + "[]").empty() ? "" : name;
}

void CounterMatcher::keep_wanted(Pass& pass) const {
  decltype(pass.dispatches.columns) kept;
  for (auto& [name, column] : pass.dispatches.columns) {
    const std::string kept_name = is_dispatch_column(name) ? name : match(name);
    if (!kept_name.empty()) kept[kept_name] = std::move(column);
  }
  pass.dispatches.columns = std::move(kept);
  name_level_counters(pass);
}

void CounterMatcher::name_level_counters(Pass& pass) const {
  auto& columns = pass.dispatches.columns;
  for (const std::string& name : wanted_) {
    const size_t at = name.find('@');
    if (at == std::string::npos || !columns.contains(name.substr(at + 1) + "_ACCUM")) continue;
    if (const Column* counter = pass.dispatches.find(name.substr(0, at)))
      columns.try_emplace(name, *counter);
  }
}

}  // namespace waveprof::formats
