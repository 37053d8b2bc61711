#include <algorithm>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/doctor/checks.h"
#include "command/command.h"
#include "report/terminal.h"

namespace waveprof::cli {

std::vector<CheckInfo>& registered_checks() {
  static std::vector<CheckInfo> all;
  return all;
}

namespace {

std::string_view name_of(Check::Result result) {
  constexpr std::string_view kNames[] = {"ok", "limited", "absent", "broken"};
  return kNames[static_cast<int>(result)];
}

void print_text(const std::vector<Check>& checks) {
  constexpr size_t kIndent = 9;
  const size_t width = report::terminal_width();
  for (const Check& check : checks) {
    const std::string lines = report::wrap(check.topic + ": " + check.detail, kIndent, width);
    fmt::print("{:<{}}{}", name_of(check.result), kIndent, lines.substr(kIndent));
    if (!check.fix.empty()) fmt::print("{}", report::wrap("Fix: " + check.fix, kIndent, width));
  }
}

void print_json(const std::vector<Check>& checks) {
  JsonWriter json = JsonWriter::to_stdout();
  json.begin_object();
  json.key("checks").objects(checks, [&](const Check& check) {
    json.field("topic", check.topic);
    json.field("result", name_of(check.result));
    json.field("detail", check.detail);
    json.field("fix", check.fix);
  });
  json.end_object();
}

class Doctor : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--self-test", checkup_.self_test, "Also record programs whose results are known");
    options.flag("--json", json_, "Print JSON");
  }

  int run() override {
    std::vector<CheckInfo> ordered = registered_checks();
    std::stable_sort(ordered.begin(), ordered.end(),
                     [](const CheckInfo& a, const CheckInfo& b) { return a.order < b.order; });
    std::vector<Check>& checks = checkup_.checks;
    for (const CheckInfo& info : ordered) {
      try {
        info.run(checkup_);
      } catch (const Error& error) {
        checks.push_back({"Check", Check::Result::kBroken, error.what()});
      }
    }
    json_ ? print_json(checks) : print_text(checks);
    const auto is_broken = [](const Check& check) {
      return check.result == Check::Result::kBroken;
    };
    return std::any_of(checks.begin(), checks.end(), is_broken) ? 1 : 0;
  }

 private:
  Checkup checkup_;
  bool json_ = false;
};

const Registration<Doctor> kRegistration({"doctor", "Say what works on this machine, and why not"});

}  // namespace
}  // namespace waveprof::cli
