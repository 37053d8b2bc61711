#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command/options.h"

namespace waveprof {

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  // Returns the exit status. Failures are thrown as Error or UsageError.
  virtual int run() = 0;

  // Set before declare(): the AMD spelling that was used, or "" under waveprof's own name.
  std::string amd_name;
};

struct CommandInfo {
  std::string name;  // after "waveprof"; "" for a command that has only AMD spellings
  std::string summary;
  std::vector<std::string>
      amd_names;  // a program ("rocprofv3"), or one with a verb ("rocpd query")
  std::unique_ptr<Command> (*create)() = nullptr;
};

std::vector<CommandInfo>& commands();

// Each command's file defines one of these, so that no central list is needed.
template <class T>
struct Registration {
  explicit Registration(CommandInfo info) {
    info.create = []() -> std::unique_ptr<Command> { return std::make_unique<T>(); };
    commands().push_back(std::move(info));
  }
};

// Parses `arguments` for the command and runs it. `amd_name` is as in Command.
int run_command(const CommandInfo& info, const std::string& amd_name,
                const std::vector<std::string>& arguments);

}  // namespace waveprof
