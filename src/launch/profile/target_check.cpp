#include "launch/profile/target_check.h"

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"

namespace waveprof::launch {
namespace {

void check_python_arguments(const std::vector<std::string>& command, bool needs_script) {
  for (size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    if (!word.starts_with('-')) {
      if (needs_script && !exists(word)) fail("Python script not found: {}", word);
      return;
    }
    if (word.starts_with("--")) {
      index += word == "--check-hash-based-pycs";
      continue;
    }
    // Letters may be run together, up to one that takes a value: -uc CODE, -Wignore.
    const size_t letter = word.find_first_of("cmWX");
    if (letter == std::string::npos) continue;
    const bool has_value = letter + 1 < word.size() || ++index < command.size();
    if (has_value && (word[letter] == 'c' || word[letter] == 'm')) return;
  }
  fail_usage("no script in the command: {} would wait for input; give it a script, -c or -m",
             command[0]);
}

}  // namespace

void check_target(const std::vector<std::string>& command, bool needs_script) {
  if (command.empty()) fail_usage("no program to profile; put it after --");
  const std::string& program = command[0];
  if (find_program(program).empty()) {
    const bool has_slash = program.find('/') != std::string::npos;
    fail("executable not found: {}{}", program,
         !exists(program) ? ""
         : has_slash      ? " cannot be executed"
                          : "; try ./" + program);
  }
  if (Pattern("^(python|pypy)[0-9.]*[dmt]?$").found_in(file_name(program))) {
    check_python_arguments(command, needs_script);
  }
}

}  // namespace waveprof::launch
