#include <algorithm>

#include "analysis/memory/memory_tables.h"
#include "report/html/page_data.h"

namespace waveprof::report {
namespace {

using analysis::GpuMemory;

constexpr size_t kMostGpus = 8;

}  // namespace

void write_memory(JsonWriter& json, const analysis::Summary& summary, model::Time origin) {
  std::vector<const GpuMemory*> gpus;
  gpus.reserve(summary.memory.size());
  for (const GpuMemory& memory : summary.memory) gpus.push_back(&memory);
  std::ranges::stable_sort(gpus, std::greater(), &GpuMemory::fullness);
  gpus.resize(std::min(gpus.size(), kMostGpus));
  json.objects(gpus, [&](const GpuMemory* memory) {
    const analysis::MemoryLevel& peak = memory->peak.level;
    json.field("title", analysis::name_of_gpu(*memory, summary));
    json.field("peak_bytes", peak.used_bytes);
    json.field("peak_ns", peak.time - std::min(peak.time, origin));
    json.field("reserved_bytes", memory->most_reserved_bytes);
    json.field("capacity_bytes", memory->capacity_bytes);
    json.key("kinds").objects(memory->peak.kinds, [&](const analysis::MemoryShare& kind) {
      json.field("name", kind.name);
      json.field("bytes", kind.bytes);
    });
  });
}

}  // namespace waveprof::report
