#include "trace/select/owners.h"

#include <optional>

#include "base/error.h"

namespace waveprof::trace {
namespace {

// Holds the numbers that an input has against those that a flag names.
class Choice {
 public:
  Choice(const NumberSet& wanted, std::string_view noun) : wanted_(wanted), noun_(noun) {}

  bool takes(std::optional<uint32_t> number) {
    if (wanted_.empty()) return true;
    if (!number) return false;
    offered_.add(*number);
    const bool is_wanted = wanted_.contains(*number);
    took_any_ |= is_wanted;
    return is_wanted;
  }

  void check() const {
    if (wanted_.empty() || took_any_) return;
    fail("there is no {} {} to select; the input has {}", noun_, wanted_.text(),
         offered_.empty() ? "none" : offered_.text());
  }

 private:
  const NumberSet& wanted_;
  std::string_view noun_;
  NumberSet offered_;
  bool took_any_ = false;
};

std::optional<uint32_t> rank_of(const Process& process) {
  if ((process.flags & Process::kRanked) == 0) return std::nullopt;
  return process.rank;
}

}  // namespace

OwnerRule::OwnerRule(const Selection& selection, const Catalog& catalog)
    : catalog_(catalog), processes_(1), threads_(1), devices_(1) {
  Choice ranks(selection.ranks, "rank");
  Choice pids(selection.pids, "process");
  Choice tids(selection.tids, "thread");
  Choice gpus(selection.gpus, "GPU");
  // Rows of no process, such as the machine's readings.
  processes_[0] = selection.ranks.empty() && selection.pids.empty();
  for (const Process& process : catalog.all<Process>()) {
    processes_.push_back(ranks.takes(rank_of(process)) && pids.takes(process.pid));
  }
  std::vector<bool> has_thread(processes_.size());
  for (const Thread& thread : catalog.all<Thread>()) {
    const auto tid = thread.tid != 0 ? std::optional(thread.tid) : std::nullopt;
    threads_.push_back(keeps(thread.process) && tids.takes(tid));
    if (threads_.back()) has_thread[index_of(thread.process)] = true;
  }
  if (!selection.tids.empty()) processes_ = has_thread;
  for (const Device& device : catalog.all<Device>()) {
    devices_.push_back(keeps(device.process) &&
                       (device.kind != DeviceKind::kGpu || gpus.takes(device.index)));
  }
  for (const Choice* choice : {&ranks, &pids, &tids, &gpus}) choice->check();
}

}  // namespace waveprof::trace
