#include "base/error.h"
#include "command/command.h"

namespace waveprof::compat {
namespace {

class Database : public Command {
 public:
  // Before parsing, so that the reason is the same whatever the flags.
  void declare(Options& /*options*/) override {
    fail_usage("there is no database mode; 'analyze --output-format db' writes a SQLite file");
  }
  int run() override { return 2; }
};

const Registration<Database> kRegistration({"", "Refused", {"rocprof-compute database"}});

}  // namespace
}  // namespace waveprof::compat
