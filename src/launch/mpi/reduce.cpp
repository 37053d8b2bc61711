#include "launch/mpi/reduce.h"

#include <type_traits>

namespace waveprof::launch {
namespace {

// Structured bindings must name every field, so a new one cannot be forgotten here.
void fields(analysis::Timing& row, auto& visit) {
  auto& [name, durations, domain, bytes, gpu, self, repeated] = row;
  visit(name, durations, domain, bytes, gpu, self, repeated);
}

void fields(analysis::SampledLine& row, auto& visit) {
  auto& [name, samples] = row;
  visit(name, samples);
}

void fields(analysis::SampledFunction& row, auto& visit) {
  auto& [name, module, is_python, is_generated, lines, self, total] = row;
  visit(name, module, is_python, is_generated, lines, self, total);
}

void fields(analysis::WaitingRow& row, auto& visit) {
  auto& [function, place, cause, call, is_idle, ns, main_thread, longest, threads] = row;
  visit(function, place, cause, call, is_idle, ns, main_thread, longest, threads);
}

void fields(analysis::GpuUse& row, auto& visit) {
  auto& [name, index, pid, rank, busy, window, split, samples, clock, is_shared] = row;
  visit(name, index, pid, rank, busy, window, split, samples, clock, is_shared);
}

void fields(analysis::MemoryOwner& row, auto& visit) {
  auto& [name, kind, module, line, user_line, bytes, blocks] = row;
  visit(name, kind, module, line, user_line, bytes, blocks);
}

void fields(analysis::MemoryShare& row, auto& visit) {
  auto& [name, bytes] = row;
  visit(name, bytes);
}

void fields(analysis::MemoryHolders& row, auto& visit) {
  auto& [level, owners, kinds, modules, lines] = row;
  visit(level, owners, kinds, modules, lines);
}

void fields(analysis::MemoryFailure& row, auto& visit) {
  auto& [count, request, operator_name, is_of_framework, has_gone_on, free, held] = row;
  visit(count, request, operator_name, is_of_framework, has_gone_on, free, held);
}

void fields(analysis::MemoryGrowth& row, auto& visit) {
  auto& [owner, bytes, steps, is_by_step, is_outside, is_concatenated, places, start, end] = row;
  visit(owner, bytes, steps, is_by_step, is_outside, is_concatenated, places, start, end);
}

void fields(analysis::GpuMemory& row, auto& visit) {
  auto& [gpu, pid, rank, capacity, has_tensors, knows_outside, has_operators, peak, reserved, taken,
         curve, failure, growth] = row;
  visit(gpu, pid, rank, capacity, has_tensors, knows_outside, has_operators, peak, reserved, taken,
        curve, failure, growth);
}

void fields(analysis::WorkRow& row, auto& visit) {
  auto& [name, shapes, dtypes, kind, all, step, inside] = row;
  visit(name, shapes, dtypes, kind, all, step, inside);
}

void fields(analysis::CollectiveRow& row, auto& visit) {
  auto& [name, dtype, bytes, ranks, calls, ns, quickest] = row;
  visit(name, dtype, bytes, ranks, calls, ns, quickest);
}

void fields(analysis::SlowStep& row, auto& visit) {
  auto& [number, start, duration, difference] = row;
  visit(number, start, duration, difference);
}

void fields(analysis::StepTimes& row, auto& visit) {
  auto& [found_by, count, warm_up, start, median, min, max, deviation, mean, split, effort, slow] =
      row;
  visit(found_by, count, warm_up, start, median, min, max, deviation, mean, split, effort, slow);
}

void fields(analysis::PathRow& row, auto& visit) {
  auto& [name, kind, step] = row;
  visit(name, kind, step);
}

void fields(analysis::CriticalPath& path, auto& visit) {
  auto& [pace, unprofiled_share, rows] = path;
  visit(pace, unprofiled_share, rows);
}

void fields(analysis::CloserLook& look, auto& visit) {
  auto& [kernel, pattern, launch, usage, worth] = look;
  visit(kernel, pattern, launch, usage, worth);
}

void fields(analysis::ModelRows& rows, auto& visit) {
  auto& [classes, operators, modules, lines, kernels, collectives, steps, path, look, is_on_cpu] =
      rows;
  visit(classes, operators, modules, lines, kernels, collectives, steps, path, look, is_on_cpu);
}

void fields(analysis::RankUse& row, auto& visit) {
  auto& [rank, host, start, end, gpu_busy, mpi, collective, complete] = row;
  visit(rank, host, start, end, gpu_busy, mpi, collective, complete);
}

void fields(analysis::ProcessUse& row, auto& visit) {
  auto& [host, guid, pid, pass, rank, command, start, end, tids, work, complete] = row;
  visit(host, guid, pid, pass, rank, command, start, end, tids, work, complete);
}

void fields(model::Loss& row, auto& visit) {
  auto& [name, count] = row;
  visit(name, count);
}

// The imbalance and the order are not sent, since merging sets them anew.
void fields(analysis::Summary& summary, auto& visit) {
  auto& [command, quoted, start, duration, paused, killed_by, exit_status, kernels, api, copies,
         ranges, calls, functions, waiting, gpus, memory, ranks, processes, model, imbalance, order,
         event, samples, sampled, blocked, preempted, allocations, allocated, loss, notes,
         complete] = summary;
  visit(command, quoted, start, duration, paused, killed_by, exit_status, kernels, api, copies,
        ranges, calls, functions, waiting, gpus, memory, ranks, processes, model, event, samples,
        sampled, blocked, preempted, allocations, allocated, loss, notes, complete);
}

// Moves values to or from bytes. Both ends are the same program, so the layout needs no version.
template <class MoveBytes>
struct Transfer {
  MoveBytes move_bytes;

  void operator()(auto&... values) { (one(values), ...); }

  template <class T>
  void one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      move_bytes(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      size_t size = value.size();
      one(size);
      value.resize(size);
      for (auto& element : value) one(element);
    } else {
      fields(value, *this);
    }
  }
};

std::string to_bytes(analysis::Summary& summary) {
  std::string bytes;
  const auto append = [&](const char* field, size_t size) { bytes.append(field, size); };
  Transfer<decltype(append)>{append}(summary);
  return bytes;
}

analysis::Summary from_bytes(std::string_view bytes) {
  analysis::Summary summary;
  const auto take = [&](char* field, size_t size) { bytes.remove_prefix(bytes.copy(field, size)); };
  Transfer<decltype(take)>{take}(summary);
  return summary;
}

}  // namespace

analysis::Summary reduce(const MpiWorld& world, analysis::Summary own) {
  for (int step = 1; step < world.size(); step *= 2) {
    if (world.rank() % (2 * step) != 0) {
      world.send(world.rank() - step, to_bytes(own));
      break;
    }
    if (world.rank() + step >= world.size()) continue;
    own = analysis::merge_summaries({own, from_bytes(world.receive(world.rank() + step))});
  }
  return own;
}

}  // namespace waveprof::launch
