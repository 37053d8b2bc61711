#include "command/introductions.h"

#include <map>

namespace waveprof {

Introduction introduction_of(std::string_view command) {
  const std::map<std::string_view, Introduction> all = {
      {"",
       {{{"See where the time goes, and what to fix", "record -- python train.py"},
         {"Investigate it in one offline page", "report waveprof-python"},
         {"Check that a change helped", "diff waveprof-python waveprof-python-2"},
         {"Learn what works on this machine", "doctor"}}}},
      {"record",
       {{{"A whole run", "record -- python train.py"},
         {"Ten seconds of a job that is running", "record --pid 1234 --duration 10"},
         {"The rare slow steps of a server", "record --monitor -- python serve.py"},
         {"A folder that all ranks of a job share", "record -d run -- ./app"}},
        {"--output-directory", "--overwrite", "--quiet", "--duration", "--pid", "--monitor",
         "--selected-regions", "--sample-hz", "--no-gpu-counters"}}},
      {"summary",
       {{{"A capture, or another profiler's file", "summary waveprof-python"},
         {"One range of it, with longer tables", "summary trace.json.gz --range backward --top 20"},
         {"For a script", "summary run --json --top 5"}},
        {"--json", "--top", "--range", "--start", "--end", "--rank", "--gpu",
         "--truncate-kernels"}}},
      {"report",
       {{{"Print what to fix, and write report.html", "report waveprof-python"},
         {"A page that opens on what changed", "report after --base before -o change.html"},
         {"The findings, for a script", "report run --json"}},
        {"--output", "--json", "--top", "--base", "--range", "--start", "--end", "--rank"}}},
      {"diff",
       {{{"Two runs", "diff before after"},
         {"A gate for CI, from several runs a side",
          "diff --base old-1 old-2 --new new-1 new-2 --fail-above 5"}},
        {"--base", "--new", "--fail-above", "--json", "--markdown", "--html", "--range"}}},
      {"whatif",
       {{{"If a kernel were twice as fast", "whatif run --kernel gemm=2"},
         {"If launches cost nothing, as in a graph", "whatif run --no-launch-cost"},
         {"On another GPU", "whatif run --on-gpu B200"}},
        {"--kernel", "--operator", "--module", "--no-launch-cost", "--overlap-communication",
         "--on-gpu", "--json"}}},
      {"stacks",
       {{{"A running process and its children, such as mpirun", "stacks 4100"},
         {"Where the threads of a recorded job last stood", "stacks waveprof-job"}}}},
      {"profile",
       {{{"Every metric of every kernel", "profile -d run -- ./app"},
         {"A few metrics of one kernel", "profile -d run -b sol l2 -k gemm -- ./app"},
         {"In one run of the program",
          "profile -d run --iteration-multiplexing -- python train.py"}},
        {"--path", "--overwrite", "--block", "--kernel", "--kernel-iteration-range", "--no-roof",
         "--iteration-multiplexing", "--pc-sampling", "--dry-run"}}},
      {"analyze",
       {{{"The top kernels, and what limits each", "analyze run"},
         {"Every table of one kernel", "analyze run --kernel 0 --all"},
         {"What a metric means", "analyze run --explain l2.hit_rate"}},
        {"--path", "--kernel", "--all", "--block", "--roofline", "--memory-chart", "--explain",
         "--output-format"}}},
      {"decode",
       {{{"The hottest instructions, lines and waits", "decode trace"},
         {"Also AMD's stats CSV and viewer folder", "decode trace -d out"}}}},
      {"instrument",
       {{{"Every function of a program", "instrument -- ./app"},
         {"Some functions, as totals only", "instrument --profile-only -R '^solver::' -- ./app"},
         {"In a running process, until Enter", "instrument --pid 4242 -R '^handle_'"}},
        {"--output-directory", "--function-restrict", "--function-exclude", "--module-include",
         "--profile-only", "--instrument-loops", "--pid", "--output", "--simulate"}}},
      {"causal",
       {{{"Which function is worth speeding up", "causal -- ./app"},
         {"Which line of one file", "causal --mode line --source-scope solver.cpp -- ./app"}},
        {"--mode", "--end-to-end", "--iterations", "--speedups", "--function-scope",
         "--source-scope", "--output-directory"}}},
      {"convert",
       {{{"For Perfetto", "convert run -f pftrace"},
         {"Two seconds of it, as CSV", "convert run -f csv -d out --start 10s --end 12s"}},
        {"--output-format", "--output-directory", "--output-file", "--range", "--start", "--end"}}},
      {"query",
       {{{"The longest kernels", "query run -q 'SELECT * FROM top_kernels LIMIT 5'"},
         {"A file of statements, as CSV", "query run --script questions.sql --format csv"}},
        {"--query", "--script", "--format", "--output-file", "--range"}}},
      {"merge",
       {{{"The captures of several ranks", "merge rank-0 rank-1 -o job.db"}},
        {"--output-directory", "--output-file", "--range", "--start", "--end"}}},
      {"pivot", {{{"The passes of a collection of counters", "pivot counters -o wide.csv"}}}},
      {"avail",
       {{{"The settings about sampling", "avail --print-settings --filter sampling"},
         {"The counters of this machine", "avail --print-hw-counters"}},
        {"--print-settings", "--print-components", "--print-hw-counters", "--filter",
         "--description", "--generate-config"}}},
      {"doctor",
       {{{"What works here", "doctor"}, {"Also record a known program", "doctor --self-test"}}}},
      {"manual", {{{"For this user", "manual -d ~/.local/share"}}}},
  };
  const auto found = all.find(command);
  return found != all.end() ? found->second : Introduction{};
}

std::string examples_text(const Introduction& introduction) {
  std::string text = "Examples:\n";
  for (const auto& [purpose, command] : introduction.examples) {
    text.append("  # ").append(purpose).append("\n  waveprof ").append(command).append("\n");
  }
  return text;
}

}  // namespace waveprof
