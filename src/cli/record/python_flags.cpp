#include "base/error.h"
#include "command/flag_group.h"
#include "launch/python/tracing.h"

namespace waveprof::cli {
namespace {

class PythonFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    options.group("Python tracing (any of these turns it on)");
    flags_ = {
        options.flag("--trace-python", all_, "Record every call of a Python function"),
        options.flag("--python-marked", tracing_.only_marked,
                     "Only those inside @profile or `with profile:`"),
        options.flag("--python-c-calls", tracing_.c_calls, "Also calls of built-in functions"),
        options.list("--python-label", tracing_.label, "Add these to each function's name")
            .choices({"args", "file", "line"}),
    };
    declare_filter(options, "", "functions", tracing_.functions);
    declare_filter(options, "-files", "functions of files", tracing_.files);
  }

  void prepare(launch::Plan& plan) override {
    for (const Option& flag : flags_) {
      if (flag.given()) plan.python = tracing_;
    }
  }

 private:
  void declare_filter(Options& options, std::string_view suffix, std::string_view subject,
                      launch::PythonTracing::Filter& filter) {
    const auto add = [&](std::string_view verb, std::vector<std::string>& patterns,
                         std::string_view help) {
      flags_.push_back(options
                           .list(fmt::format("--python-{}{}", verb, suffix), patterns,
                                 fmt::format("{} {} that match", help, subject))
                           .label("REGEX..."));
    };
    add("only", filter.restrict_to, "Only");
    add("exclude", filter.exclude, "Leave out");
    add("include", filter.include, "Despite any exclusion, keep");
  }

  launch::PythonTracing tracing_{.qualified_names = true};
  bool all_ = false;
  std::vector<Option> flags_;
};

const FlagGroupRegistration<PythonFlags> kRegistration(21);

}  // namespace
}  // namespace waveprof::cli
