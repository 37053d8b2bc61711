// Ranks that wait for each other, and the one that they wait for.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/hangs/holdup.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

constexpr std::string_view kSameCalls =
    "Every rank must make the same collective calls in the same order.";

// A rank that skips a call gets ahead of the others, and programs end with these.
int lateness_of(const Stance& stance) {
  const std::string call = to_lower(stance.call);
  if (call.ends_with("finalize") || call.starts_with("destroy")) return 2;
  return call.ends_with("barrier") ? 1 : 0;
}

// Those that the capture knows, but that were gone by then.
std::vector<uint32_t> ended_ranks(const Cast& cast) {
  std::set<uint32_t> ranks;
  for (const model::Process& process : cast.catalog.all<model::Process>()) {
    const std::optional<uint32_t> rank = cast.rank_of(cast.catalog.id_of(process));
    if (rank && !cast.ranks().contains(*rank)) ranks.insert(*rank);
  }
  return {ranks.begin(), ranks.end()};
}

void blame_absent(const Cast& cast, const Stances& absent, Holdup& holdup) {
  const std::vector<Stances> places = cast.by_place(absent);
  const Stances& first = places[0];
  for (const Stances& place : places) {
    holdup.culprits.insert(holdup.culprits.end(), place.begin(), place.end());
  }
  const bool is_one = first.size() == 1;
  holdup.title = fmt::format(
      "{} {} not joined {}: {} {}{}", capitalized(cast.name(first)), is_one ? "has" : "have",
      cast.by_place(holdup.waiters).back()[0]->call, is_one ? "it" : "they",
      is_one ? first[0]->phrase : in_plural(first[0]->phrase), cast.at(*first[0]));
  holdup.account += " " + describe_places(cast, absent);
  holdup.advice = fmt::format(
      "See why {} is there. {} Look for a condition that differs between ranks, such as the number "
      "of batches, or for an error that one of them has caught.",
      cast.name(*first[0]), kSameCalls);
}

void blame_different_call(const Cast& cast, Holdup& holdup) {
  std::vector<Stances> places = cast.by_place(holdup.waiters);
  std::ranges::stable_sort(places, {}, [](const Stances& place) {
    return std::pair(place.size(), -lateness_of(*place[0]));
  });
  holdup.culprits = places[0];
  holdup.title = fmt::format("{}, but {}", capitalized(cast.sentence(places[0])),
                             cast.sentence(places.back()));
  holdup.advice = fmt::format(
      "{} Look for a call before that line that {} skipped or added, or for a send that has no "
      "receive.",
      kSameCalls, cast.name(places[0]));
}

}  // namespace

void find_rank_holdup(const Cast& cast, std::vector<Holdup>& holdups) {
  const auto waits = [](const Stance& stance) { return stance.doing == Doing::kRanks; };
  Holdup holdup{Holdup::Kind::kRanks};
  Stances absent;
  for (const auto& [rank, stance] : cast.ranks()) {
    (waits(*stance) ? holdup.waiters : absent).push_back(stance);
  }
  if (cast.ranks().empty()) holdup.waiters = cast.where(waits);
  if (std::ranges::none_of(holdup.waiters, &Stance::is_stalled)) return;

  holdup.account = describe_places(cast, holdup.waiters);
  const std::vector<uint32_t> ended = ended_ranks(cast);
  if (!ended.empty()) {
    holdup.title =
        fmt::format("{} {} had ended, and {}", ended.size() == 1 ? "Rank" : "Ranks",
                    list_numbers(ended), cast.sentence(cast.by_place(holdup.waiters).back()));
    holdup.advice = fmt::format("See in the output why rank {} ended. {}", ended[0], kSameCalls);
  } else if (!absent.empty()) {
    blame_absent(cast, absent, holdup);
  } else if (cast.by_place(holdup.waiters).size() > 1) {
    blame_different_call(cast, holdup);
  } else {
    holdup.title = capitalized(cast.sentence(holdup.waiters));
    holdup.account = "No other rank is in sight.";
    holdup.advice =
        "Look at the ranks that are not shown here. If there are none, compare the call's "
        "arguments between ranks (group, peer, root, tag, size), and then check the network.";
  }
  if (cast.has_inferred_ranks()) {
    holdup.account += " Ranks are numbered in the order in which their processes were started.";
  }
  holdups.push_back(holdup);
}

}  // namespace waveprof::analysis
