#include "analysis/summary/waiting.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/summary/wait_site.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/units.h"
#include "model/result_table.h"
#include "model/wait_causes.h"

namespace waveprof::analysis {
namespace {

// The terminal leaves out rows with less than this share of the run, or than this time.
constexpr double kShownShare = 0.02;
constexpr uint64_t kShownNs = 20'000'000;

// One thread's waits at one place.
struct OfThread {
  WaitingRow row;
  model::Time first = ~model::Time{0};
  bool may_be_by_design = false;
};

WaitingRow row_for(const model::Catalog& catalog, const WaitSite& site) {
  const model::Frame& frame = catalog[site.frame];
  WaitingRow row{.function = std::string(catalog[frame.function]),
                 .cause = std::string(site.cause),
                 .call = std::string(catalog[catalog[site.callee].function]),
                 .threads = 1};
  if (frame.line != 0) {
    row.place = fmt::format("{}:{}", catalog[frame.file], frame.line);
  } else if (!is_managed(frame)) {
    row.place = file_name(catalog[frame.module]);
  }
  // Of a library without symbols, the name says more than an offset.
  row.call = row.call.substr(0, row.call.find("+0x"));
  if (catalog[catalog[site.callee].file].starts_with("<frozen importlib")) row.call = "import";
  return row;
}

// Timers, watchdogs and home-made pools stay in one place from their start to the process's end,
// while the main thread gets on with its work.
bool is_by_design(const OfThread& waits, const model::Process& process, uint64_t main_waiting_ns) {
  constexpr double kNearlyAll = 0.9;
  const uint64_t life_ns = process.end - std::min(process.start, process.end);
  const uint64_t since_ns = process.end - std::min(waits.first, process.end);
  return waits.may_be_by_design && 4 * since_ns > life_ns && 2 * main_waiting_ns < since_ns &&
         waits.row.ns >= kNearlyAll * since_ns;
}

std::string in_words(const WaitingRow& row) {
  std::string text = row.function;
  if (!row.place.empty()) text += fmt::format(" ({})", file_name(row.place));
  return row.call.empty() ? text : text + " in " + row.call;
}

}  // namespace

void WaitingTotals::add(const model::OffCpu& wait) {
  if (!is_set(wait.stack)) return;
  Total& total = totals_[{wait.thread, wait.stack, wait.cause}];
  total.ns += charged_ns(wait);
  total.first = std::min(total.first, wait.start);
  total.longest_ns = std::max(total.longest_ns, charged_ns(wait) - wait.unseen_ns);
}

std::vector<WaitingRow> WaitingTotals::rows(const model::Catalog& catalog) const {
  namespace cause = model::wait_cause;
  using Place = std::tuple<std::string, std::string, std::string, std::string, bool>;
  WaitSites sites(catalog);
  std::map<std::pair<model::ThreadId, Place>, OfThread> of_threads;
  std::map<model::ProcessId, uint64_t> main_waiting_ns;
  for (const auto& [key, total] : totals_) {
    const WaitSite& site = sites.of(key.stack, key.cause);
    const bool is_main = is_main_thread(catalog, key.thread, site);
    WaitingRow row = row_for(catalog, site);
    row.is_idle = site.is_idle(is_main);
    const Place place{row.function, row.place, row.cause, row.call, row.is_idle};
    OfThread& waits = of_threads.try_emplace({key.thread, place}, row).first->second;
    waits.row.ns += total.ns;
    waits.row.main_thread_ns += is_main ? total.ns : 0;
    waits.row.longest_ns = std::max(waits.row.longest_ns, total.longest_ns);
    waits.first = std::min(waits.first, total.first);
    waits.may_be_by_design =
        !is_main && (site.cause == cause::kSleep || site.cause == cause::kLock ||
                     (site.cause == cause::kSocket && !site.is_users));
    if (is_main) main_waiting_ns[catalog[key.thread].process] += total.ns;
  }
  std::vector<WaitingRow> rows;
  for (auto& [key, waits] : of_threads) {
    const model::ProcessId process = catalog[key.first].process;
    waits.row.is_idle |= is_by_design(waits, catalog[process], main_waiting_ns[process]);
    rows.push_back(std::move(waits.row));
  }
  return rows;
}

model::ResultTable waiting_table(const Summary& summary) {
  using enum model::Unit;
  using Row = WaitingRow;
  model::ResultTable table =
      model::make_table<Row>("waiting", "Where threads waited", summary.waiting,
                             {{"name", "Name", kName, &Row::function, 0, in_words},
                              {"place", "", kName, &Row::place},
                              {"call", "", kName, &Row::call},
                              {"blocked_ns", "Waited", kNanoseconds, &Row::ns},
                              {"main_thread_ns", "On main threads", kNanoseconds,
                               &Row::main_thread_ns, model::kNotInTerminal | model::kDashForZero},
                              {"longest_ns", "Longest", kNanoseconds, &Row::longest_ns},
                              {"threads", "Threads", kCount, &Row::threads},
                              {"cause", "For", kWord, &Row::cause},
                              {"idle", "Idle", kPlain, &Row::is_idle, model::kNotInTerminal}});
  std::vector<size_t>& shown = table.terminal_rows.emplace();
  const double least_ns = std::max<double>(kShownNs, kShownShare * summary.duration_ns);
  uint64_t placed_ns = 0;
  uint64_t idle_ns = 0;
  for (size_t index = 0; index < summary.waiting.size(); ++index) {
    const Row& row = summary.waiting[index];
    placed_ns += row.ns;
    idle_ns += row.is_idle ? row.ns : 0;
    if (!row.is_idle && row.ns >= least_ns) shown.push_back(index);
  }
  if (idle_ns >= least_ns) {
    table.remark = fmt::format("Threads with nothing to do waited {}. ", format_duration(idle_ns));
  }
  if (const uint64_t rest_ns = summary.blocked_ns - std::min(placed_ns, summary.blocked_ns);
      rest_ns >= least_ns) {
    table.remark +=
        fmt::format("{} was not placed, mostly short waits. ", format_duration(rest_ns));
  }
  if (!table.remark.empty()) table.remark.pop_back();
  return table;
}

}  // namespace waveprof::analysis
