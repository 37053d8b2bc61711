#include "trace/merge.h"
#include "base/error.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "command/loss_warnings.h"

namespace waveprof::cli {
namespace {

class Merge : public Command {
 public:
  void declare(Options& options) override {
    declare_inputs(options, paths_);
    output_.declare(options, amd_name);
    declare_selection(options, selection_);
  }

  int run() override {
    const std::string name = output_.name.empty() ? "merged" : output_.name;
    const std::string path = output_.path_of(name.ends_with(".db") ? name : name + ".db");
    trace::Recording inputs = open_inputs(paths_, selection_, trace::Purpose::kExport);
    warn_of_losses(trace::merge_inputs(inputs, path));
    fmt::print("{}\n", path);
    return 0;
  }

 private:
  std::vector<std::string> paths_;
  OutputFlags output_;
  trace::Selection selection_;
};

const Registration<Merge> kRegistration({"merge",
                                         "Join recordings in one rocpd database, merged.db",
                                         {"rocpd merge"}});

}  // namespace
}  // namespace waveprof::cli
