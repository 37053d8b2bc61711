#include "cli/command.h"
#include "cli/record/flag_group.h"
#include "cli/record/recorded_summary.h"

namespace waveprof::cli {
namespace {

class Record : public Command {
 public:
  void declare(Options& options) override {
    options.flag("-q,--quiet", quiet_, "Print no summary");
    flags_.declare(options, "");
  }

  int run() override {
    const launch::Outcome outcome = flags_.run();
    if (!quiet_) print_recorded_summary(flags_.plan.folder, outcome);
    return outcome.status;
  }

 private:
  RecordFlags flags_;
  bool quiet_ = false;
};

const Registration<Record> kRegistration({"record",
                                          "Run a program and record where its time goes"});

}  // namespace
}  // namespace waveprof::cli
