// rocprofv3's flags for when and in which ranks to collect, and for how the program is started.
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/job.h"
#include "base/number_set.h"
#include "base/text.h"
#include "command/flag_group.h"

namespace waveprof::compat {
namespace {

using Words = Options::Words;

Period parse_period(const std::string& word, double unit_ns) {
  const std::vector<std::string_view> parts = split(word, ":");
  const auto nanoseconds = [&](size_t i) { return parse_real(parts[i]).value_or(-1) * unit_ns; };
  const auto is_time = [&](size_t i) { return nanoseconds(i) >= 0 && nanoseconds(i) < 0x1p62; };
  if (parts.size() != 3 || !is_time(0) || !is_time(1) || !parse_unsigned(parts[2])) {
    fail_usage("--collection-period: expected DELAY:LENGTH:REPEAT, found '{}'", word);
  }
  if (nanoseconds(1) < 1) fail_usage("--collection-period: the length in '{}' is 0", word);
  return {static_cast<uint64_t>(nanoseconds(0)), static_cast<uint64_t>(nanoseconds(1)),
          *parse_unsigned(parts[2])};
}

class LauncherFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    as_amd_ = !amd_name.empty();
    options.group("Periods and ranks");
    options
        .list("-P,--collection-period", periods_,
              "Wait, then collect for a time, so many times over (0: to the end)")
        .label("DELAY:LENGTH:REPEAT");
    options.value("--collection-period-unit", unit_, "Of the delay and length (default: sec)")
        .choices({"hour", "min", "sec", "msec", "usec", "nsec"});
    const auto add_ranks = [this](const Words& words) { ranks_.add(words[0]); };
    options
        .each("--profile-mpi-ranks", 1, 1, add_ranks,
              "Record only these, and run the others as they are")
        .label("0-3,8");
    options.value("--mpi-world-rank-variable", rank_variable_, "The variable that holds the rank")
        .label("NAME");
    options.value("--mpi-world-size-variable", size_variable_, "The one with the number of ranks")
        .label("NAME");
    options.list("--preload", plan.preload, "Further libraries for LD_PRELOAD").label("LIBRARY");
    options.toggle("--echo", echo_, "Print the program's variables and command, and stop").hidden();
    const auto ignore = [](const Words&) {};
    for (const char* name : {"--log-level", "--disable-signal-handlers", "--process-sync",
                             "--readlink", "--realpath", "--suppress-marker-preload"}) {
      options.each(name, 0, 1, ignore, "No meaning here").hidden();
    }
    options.refused("--benchmark-mode", "it times the parts of AMD's own tool").hidden();
  }

  void prepare(launch::Plan& plan) override {
    if (as_amd_) take_amd_defaults(plan);
    const std::map<std::string, double> units = {{"hour", 3600e9}, {"min", 60e9}, {"sec", 1e9},
                                                 {"msec", 1e6},    {"usec", 1e3}, {"nsec", 1}};
    for (const std::string& word : periods_)
      plan.periods.push_back(parse_period(word, units.at(unit_)));
    if (!periods_.empty() && (plan.selected_regions || plan.count_region_references)) {
      fail_usage("--collection-period and --selected-regions cannot both decide when to collect");
    }
    if (!periods_.empty() && plan.command.empty())
      fail_usage("--collection-period needs a program to start");
    adopt(rank_variable_, kRankVariables[0].rank);
    adopt(size_variable_, kRankVariables[0].size);
    const bool left_out = !ranks_.empty() && !ranks_.contains(std::max(job_place().rank, 0));
    if (left_out && !plan.command.empty()) launch::become(plan.command);
  }

  void starting(const launch::Plan& plan) override {
    if (!echo_) return;
    for (const auto& [name, value] : launch::target_variables(plan)) {
      fmt::print("{}={}\n", name, shell_words({&value, 1}));
    }
    fmt::print("{}\n", shell_words(plan.command));
    std::exit(std::fflush(stdout) == 0 ? 0 : 1);
  }

 private:
  void take_amd_defaults(launch::Plan& plan) {
    if (const std::string ranks = environment("ROCPROF_MPI_RANKS");
        ranks_.empty() && !ranks.empty())
      ranks_.add(ranks);
    if (!plan.preload.empty()) return;
    const std::string libraries = environment("ROCPROF_PRELOAD");
    for (const std::string_view library : split(libraries, ":")) plan.preload.emplace_back(library);
  }

  static void adopt(const std::string& variable, const char* own_name) {
    if (variable.empty()) return;
    const std::string value = environment(variable.c_str());
    if (!parse_unsigned(value)) fail_usage("expected a number in ${}, found '{}'", variable, value);
    setenv(own_name, value.c_str(), 1);
  }

  bool as_amd_ = false;
  Words periods_;
  std::string unit_ = "sec";
  NumberSet ranks_;
  std::string rank_variable_;
  std::string size_variable_;
  bool echo_ = false;
};

const FlagGroupRegistration<LauncherFlags> kRegistration(15);

}  // namespace
}  // namespace waveprof::compat
