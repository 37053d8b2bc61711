#include "analysis/memory/memory_log.h"

#include <algorithm>
#include <map>

#include "analysis/memory/gpu_account.h"
#include "analysis/steps/work_log.h"
#include "formats/process_trace.h"

namespace waveprof::analysis {
namespace {

using model::MemoryEvent;
using Action = MemoryEvent::Action;

constexpr size_t kCoarseStretches = 400;
constexpr size_t kFineStretches = 30'000;

// Managed memory moves between the host and the GPU, and may be larger than the GPU.
bool may_be_on_gpu(model::MemoryKind kind) {
  using enum model::MemoryKind;
  return kind == kDevice || kind == kVirtual || kind == kUnknown;
}

}  // namespace

MemoryLog::MemoryLog(model::Catalog& catalog, size_t fine_curves)
    : catalog_(catalog), fine_curves_(fine_curves), origins_(std::make_unique<Origins>(catalog)) {}

MemoryLog::~MemoryLog() = default;

GpuAccount& MemoryLog::account_of(model::DeviceId device) {
  std::unique_ptr<GpuAccount>& account = model::at_id(accounts_, device);
  if (account == nullptr) {
    const bool is_fine = fine_curves_ > 0;
    fine_curves_ -= is_fine ? 1 : 0;
    account = std::make_unique<GpuAccount>(*origins_, is_fine ? kFineStretches : kCoarseStretches);
  }
  return *account;
}

void MemoryLog::add(std::span<const MemoryEvent> events) {
  for (const MemoryEvent& event : events) account_of(event.device).add(event);
}

void MemoryLog::add(std::span<const model::Allocation> allocations) {
  for (const model::Allocation& row : allocations) {
    const bool allocates = row.operation == model::Allocation::Operation::kAllocate;
    const bool is_of_gpu =
        is_set(row.device) && catalog_[row.device].kind == model::DeviceKind::kGpu;
    if (!may_be_on_gpu(row.memory) || (allocates && (!is_of_gpu || row.bytes == 0))) continue;
    // A failed request has no address, and a file may have none at all.
    if (row.address == 0) continue;
    allocations_.push_back({.time = row.start,
                            .address = row.address,
                            .bytes = row.bytes,
                            .action = allocates ? Action::kDriverAllocate : Action::kDriverFree,
                            .device = row.device,
                            .thread = row.thread,
                            .range = is_set(row.caller) ? row.caller : row.range});
  }
}

// AMD's record of a free has neither size nor device; they are those of the allocation.
void MemoryLog::replay_allocations() {
  std::vector<bool> is_covered;
  is_covered.reserve(accounts_.size());
  for (const auto& account : accounts_) is_covered.push_back(account != nullptr);
  std::ranges::stable_sort(allocations_, {}, &MemoryEvent::time);
  std::map<std::pair<model::ProcessId, uint64_t>, const MemoryEvent*> held;
  std::vector<uint64_t> used_bytes;
  const auto pass_on = [&](MemoryEvent event) {
    uint64_t& used = model::at_id(used_bytes, event.device);
    event.used_bytes = used += event.action == Action::kDriverFree ? -event.bytes : event.bytes;
    if (index_of(event.device) < is_covered.size() && is_covered[index_of(event.device)]) {
      account_of(event.device).add_driver_total(event.time, used);
    } else {
      account_of(event.device).add(event);
    }
  };
  for (const MemoryEvent& event : allocations_) {
    const std::pair key(formats::owner_of(catalog_, event), event.address);
    if (const auto older = held.extract(key)) {
      MemoryEvent freed = *older.mapped();
      freed.time = event.time;
      freed.action = Action::kDriverFree;
      pass_on(freed);
    }
    if (event.action == Action::kDriverFree) continue;
    held[key] = &event;
    pass_on(event);
  }
}

std::vector<GpuMemory> MemoryLog::finish(const WorkLog& log,
                                         const std::function<Interval(model::DeviceId)>& work_of,
                                         bool has_ended_well) {
  replay_allocations();
  const bool has_operators = std::ranges::any_of(
      catalog_.all<model::Operation>(),
      [&](const model::Operation& each) { return catalog_[each.name].starts_with("aten::"); });
  std::vector<GpuMemory> all;
  for (uint32_t number = 0; number < accounts_.size(); ++number) {
    if (accounts_[number] == nullptr) continue;
    const model::DeviceId id{number};
    Course course{.work = work_of(id)};
    if (const WorkLane* lane = log.lane_of(id)) {
      course.step_starts = step_starts_on_host(log, *lane, course.work.end);
    }
    std::optional<GpuMemory> memory = accounts_[number]->finish(std::move(course), has_ended_well);
    if (!memory) continue;
    const model::Device& device = catalog_[id];
    const model::Process& process = catalog_[device.process];
    memory->gpu = device.index;
    memory->pid = process.pid;
    if ((process.flags & model::Process::kRanked) != 0)
      memory->rank = static_cast<int>(process.rank);
    memory->capacity_bytes = device.memory_bytes;
    memory->has_operators = has_operators;
    all.push_back(std::move(*memory));
  }
  return all;
}

}  // namespace waveprof::analysis
