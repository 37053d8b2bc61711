#include "binary/stacks/hotspot_tables.h"

#include <algorithm>

namespace waveprof::binary {

HotSpotTables::HotSpotTables(const ElfFile& file, uint64_t bias, ProcessMemory& memory) {
  constexpr std::string_view kPrefix = "gHotSpotVM";
  constexpr int kMostEntries = 10'000;
  std::map<std::string_view, uint64_t> exported;
  for (const Symbol& symbol : file.symbols(ElfFile::Table::kDynamic)) {
    if (!symbol.name.starts_with(kPrefix)) continue;
    exported[symbol.name.substr(kPrefix.size())] = memory.at(bias + symbol.address);
  }
  const auto text_at = [&](uint64_t field) { return memory.text_at(memory.at(field)); };

  uint64_t entry = exported["Structs"];
  for (int count = 0; count < kMostEntries; ++count, entry += exported["StructEntryArrayStride"]) {
    const std::string type = text_at(entry + exported["StructEntryTypeNameOffset"]);
    if (type.empty()) break;
    const bool is_static = memory.at<int32_t>(entry + exported["StructEntryIsStaticOffset"]) != 0;
    values_[type + "::" + text_at(entry + exported["StructEntryFieldNameOffset"])] = memory.at(
        entry + exported[is_static ? "StructEntryAddressOffset" : "StructEntryOffsetOffset"]);
  }
  entry = exported["Types"];
  for (int count = 0; count < kMostEntries; ++count, entry += exported["TypeEntryArrayStride"]) {
    const std::string type = text_at(entry + exported["TypeEntryTypeNameOffset"]);
    if (type.empty()) break;
    values_[type] = memory.at(entry + exported["TypeEntrySizeOffset"]);
  }
}

uint64_t HotSpotTables::optional(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
  }
  return 0;
}

uint64_t HotSpotTables::required(std::initializer_list<std::string_view> names) {
  has_all_required_ &=
      std::ranges::any_of(names, [this](std::string_view name) { return values_.contains(name); });
  return optional(names);
}

}  // namespace waveprof::binary
