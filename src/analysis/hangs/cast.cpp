#include "analysis/hangs/cast.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "base/text.h"

namespace waveprof::analysis {
namespace {

// Spawned workers differ only in the numbers of their descriptors.
std::string without_digits(std::string_view text) {
  std::string rest(text);
  std::erase_if(rest, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return rest;
}

}  // namespace

std::string list_numbers(std::vector<uint32_t> numbers) {
  constexpr size_t kMostPieces = 8;
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::vector<std::string> pieces;
  size_t first = 0;
  while (first < numbers.size() && pieces.size() < kMostPieces) {
    size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (last == first + 1) last = first;
    pieces.push_back(last == first ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
    first = last + 1;
  }
  const size_t rest = numbers.size() - first;
  return join(pieces, ", ") + (rest > 0 ? fmt::format(" and {} more", rest) : "");
}

std::string in_plural(std::string_view phrase) {
  const size_t end = std::min(phrase.find(' '), phrase.size());
  const std::string_view verb = phrase.substr(0, end);
  return fmt::format("{}{}", verb == "is" ? "are" : verb.substr(0, end - 1), phrase.substr(end));
}

Cast::Cast(const Scene& scene, const model::Catalog& catalog) : scene(scene), catalog(catalog) {
  for (const Scene::Thread& thread : scene.threads) {
    stances_.push_back(stance_of(thread, scene, catalog));
  }
  for (const Stance& stance : stances_) {
    by_thread_[stance.row.thread] = &stance;
    const Stance*& main = main_threads_[process_of(stance)];
    if (stance.is_main) main = &stance;
  }
  for (const model::Process& process : catalog.all<model::Process>()) {
    by_host_and_pid_[{process.host, process.pid}] = catalog.id_of(process);
    if ((process.flags & model::Process::kRanked) != 0) {
      rank_of_process_[catalog.id_of(process)] = process.rank;
    }
  }
  // A job of one task has given its rank to all that this task starts.
  const auto is_rank_0 = [](const auto& entry) { return entry.second == 0; };
  if (std::ranges::all_of(rank_of_process_, is_rank_0)) infer_ranks();
  choose_threads_for_ranks();
}

// As for torch.multiprocessing.spawn, which passes the rank as an argument.
void Cast::infer_ranks() {
  const auto waiter = std::ranges::find(stances_, Doing::kRanks, &Stance::doing);
  if (waiter == stances_.end()) return;
  const model::Process& one = catalog[process_of(*waiter)];
  std::map<uint32_t, model::ProcessId> peers;
  for (const model::Process& process : catalog.all<model::Process>()) {
    if (process.host == one.host && process.parent_pid == one.parent_pid &&
        without_digits(catalog[process.command]) == without_digits(catalog[one.command]) &&
        main_threads_.contains(catalog.id_of(process))) {
      peers[process.pid] = catalog.id_of(process);
    }
  }
  if (peers.size() < 2) return;
  has_inferred_ranks_ = true;
  rank_of_process_.clear();
  uint32_t rank = 0;
  for (const auto& [pid, process] : peers) rank_of_process_[process] = rank++;
  for (const auto& [process, main] : main_threads_) {
    if (const auto inherited = rank_of(parent_of(process))) rank_of_process_[process] = *inherited;
  }
}

// Wrappers above a rank's program and helpers below it have its number too. The program is the one
// that waits for other ranks, else like those that do, else the first that does not wait for a
// child.
void Cast::choose_threads_for_ranks() {
  const auto waiter = std::ranges::find(stances_, Doing::kRanks, &Stance::doing);
  const auto command_of = [this](const Stance& stance) {
    return without_digits(catalog[catalog[process_of(stance)].command]);
  };
  const auto fitness = [&](const Stance& stance) {
    const bool is_alike = waiter != stances_.end() && command_of(stance) == command_of(*waiter);
    const bool is_wrapper =
        stance.doing == Doing::kChild || !is_set(stance.place) || thread_name(stance) == "waveprof";
    return std::tuple(stance.doing == Doing::kRanks, is_alike, stance.is_main,
                      is_alike || !is_wrapper);
  };
  for (const Stance& stance : stances_) {
    const std::optional<uint32_t> rank = rank_of(process_of(stance));
    if (!rank || (!stance.is_main && stance.doing != Doing::kRanks)) continue;
    const Stance*& chosen = ranks_[*rank];
    if (chosen == nullptr || fitness(stance) > fitness(*chosen)) chosen = &stance;
  }
}

const Stance* Cast::holder_for(const Stance& waiter) const {
  const auto found = by_thread_.find(waiter.row.holder);
  return found == by_thread_.end() ? nullptr : found->second;
}

const Stance* Cast::main_thread(model::ProcessId process) const {
  const auto found = main_threads_.find(process);
  return found == main_threads_.end() ? nullptr : found->second;
}

model::ProcessId Cast::parent_of(model::ProcessId process) const {
  const auto found = by_host_and_pid_.find({catalog[process].host, catalog[process].parent_pid});
  return found == by_host_and_pid_.end() ? model::ProcessId{} : found->second;
}

std::optional<uint32_t> Cast::rank_of(model::ProcessId process) const {
  const auto found = rank_of_process_.find(process);
  return found == rank_of_process_.end() ? std::nullopt : std::optional(found->second);
}

bool Cast::stands_for_rank(const Stance& stance) const {
  const auto found = ranks_.find(rank_of(process_of(stance)).value_or(UINT32_MAX));
  return found != ranks_.end() && found->second == &stance;
}

std::string_view Cast::thread_name(const Stance& stance) const {
  const model::StringId in_python = stance.row.thread_name;
  return catalog[is_set(in_python) ? in_python : catalog[stance.row.thread].name];
}

std::string Cast::name(const Stance& stance) const {
  const model::ProcessId process = process_of(stance);
  const std::optional<uint32_t> rank = rank_of(process);
  if (rank && stands_for_rank(stance)) return fmt::format("rank {}", *rank);
  const uint32_t pid = catalog[process].pid;
  const std::string of_rank = rank ? fmt::format(" of rank {}", *rank) : "";
  const bool is_alone = main_threads_.size() == 1;
  if (stance.is_main)
    return is_alone ? "the main thread" : fmt::format("process {}{}", pid, of_rank);
  return fmt::format("thread \"{}\" ({}){}", thread_name(stance), catalog[stance.row.thread].tid,
                     is_alone || rank ? of_rank : fmt::format(" of process {}", pid));
}

std::string Cast::name(const Stances& stances) const {
  if (stances.size() == 1) return name(*stances[0]);
  std::vector<uint32_t> ranks;
  std::vector<uint32_t> tids;
  for (const Stance* stance : stances) {
    tids.push_back(catalog[stance->row.thread].tid);
    if (const auto rank = rank_of(process_of(*stance))) ranks.push_back(*rank);
  }
  if (std::ranges::all_of(stances, [this](const Stance* each) { return stands_for_rank(*each); })) {
    return "ranks " + list_numbers(ranks);
  }
  const bool are_main = std::ranges::all_of(stances, &Stance::is_main);
  std::string text = fmt::format("{} {} ({})", stances.size(), are_main ? "processes" : "threads",
                                 list_numbers(tids));
  if (ranks.size() < stances.size()) return text;
  const bool has_one = std::ranges::count(ranks, ranks[0]) == std::ssize(ranks);
  return fmt::format("{} of {} {}", text, has_one ? "rank" : "ranks", list_numbers(ranks));
}

std::string Cast::at(const Stance& stance) const {
  if (!is_set(stance.place)) return "";
  return (catalog[stance.place].line != 0 ? " at " : " in ") + place_text(stance.place, catalog);
}

std::string Cast::sentence(const Stances& stances) const {
  const Stance& first = *stances[0];
  return fmt::format("{} {}{}", name(stances),
                     stances.size() == 1 ? first.phrase : in_plural(first.phrase), at(first));
}

std::vector<Stances> Cast::by_place(const Stances& stances) const {
  std::vector<Stances> groups;
  std::map<std::string, size_t> positions;
  for (const Stance* stance : stances) {
    const auto [entry, is_new] = positions.try_emplace(stance->phrase + at(*stance), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(stance);
  }
  std::ranges::stable_sort(groups, {}, &Stances::size);
  return groups;
}

}  // namespace waveprof::analysis
