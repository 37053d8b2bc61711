#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <new>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "command/command.h"
#include "command/introductions.h"
#include "command/version.h"
#include "launch/gpu_sampling/sampler_process.h"
#include "report/terminal.h"

namespace waveprof::cli {
namespace {

using Words = std::vector<std::string>;

struct Verb {
  std::string word;
  const CommandInfo* command;
};

// The verbs that follow `program`: "rocpd" has "query", and "rocprofv3" has only the empty one.
std::vector<Verb> amd_verbs(const std::string& program) {
  std::vector<Verb> verbs;
  for (const CommandInfo& command : commands()) {
    for (const std::string& name : command.amd_names) {
      if (name == program) verbs.push_back({"", &command});
      if (name.starts_with(program + " "))
        verbs.push_back({name.substr(program.size() + 1), &command});
    }
  }
  return verbs;
}

std::vector<Verb> own_verbs() {
  std::vector<Verb> verbs;
  for (const CommandInfo& command : commands()) {
    if (!command.name.empty()) verbs.push_back({command.name, &command});
  }
  return verbs;
}

void print_verbs(std::FILE* stream, const std::string& program, std::vector<Verb> verbs) {
  std::sort(verbs.begin(), verbs.end(),
            [](const Verb& a, const Verb& b) { return a.word < b.word; });
  const std::string examples =
      program == "waveprof" ? examples_text(introduction_of("")) + "\n" : "";
  fmt::print(stream, "Usage: {} COMMAND [OPTIONS]\n\n{}Commands:\n", program, examples);
  constexpr size_t kIndent = 14;
  for (const Verb& verb : verbs) {
    const std::string summary =
        report::wrap(verb.command->summary, kIndent, report::terminal_width());
    fmt::print(stream, "  {:<{}}{}\n", verb.word, kIndent - 2, trim(summary));
  }
  fmt::print(stream, "\n'{} COMMAND --help' says how to use one.\n", program);
}

const Verb* find_verb(const std::vector<Verb>& verbs, const std::string& word) {
  const auto verb =
      std::find_if(verbs.begin(), verbs.end(), [&](const Verb& each) { return each.word == word; });
  return verb == verbs.end() ? nullptr : &*verb;
}

int dispatch(std::string program, Words arguments) {
  std::vector<Verb> verbs = amd_verbs(program);
  const bool is_amd = !verbs.empty();
  if (!is_amd) {
    program = "waveprof";
    verbs = own_verbs();
  }
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (first == "--version" || (first == "-v" && find_verb(verbs, "") == nullptr)) {
    fmt::print("{}", version_line());
    return 0;
  }
  if (first == "help" && arguments.size() == 2 && find_verb(verbs, arguments[1]) != nullptr)
    return dispatch(program, {arguments[1], "--help"});
  // AMD's tools take general flags before the verb too.
  const auto word = std::find_if(arguments.begin(), arguments.end(), [&](const std::string& each) {
    return !is_amd || !each.starts_with('-');
  });
  if (const Verb* verb =
          word != arguments.end() && !word->empty() ? find_verb(verbs, *word) : nullptr) {
    arguments.erase(word);
    return run_command(*verb->command, is_amd ? program + " " + verb->word : "", arguments);
  }
  if (const Verb* verb = find_verb(verbs, ""))
    return run_command(*verb->command, program, arguments);
  if (first.empty() || first == "--help" || first == "-h" || first == "help") {
    print_verbs(first.empty() ? stderr : stdout, program, verbs);
    return first.empty() ? 2 : 0;
  }
  Words known;
  for (const Verb& verb : verbs) known.push_back(verb.word);
  const std::string guess = nearest(first, known);
  if (!guess.empty()) fail_usage("unknown command '{}'; did you mean '{}'?", first, guess);
  fail_usage("unknown command '{}'; see '{} --help'", first, program);
}

// Otherwise a file of ours would take a closed one's number, and get our messages. These fail as
// closed ones do, and are closed in a program that we start.
void hold_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

}  // namespace
}  // namespace waveprof::cli

int main(int argc, char** argv) {
  using namespace waveprof;
  cli::hold_closed_standard_streams();
  if (argc == 2 && file_name(argv[0]) == launch::kGpuSamplerName) {
    return launch::run_gpu_sampler(argv[1]);
  }
  try {
    const int status = cli::dispatch(file_name(argv[0]), {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_errno("write", "the output");
    return status;
  } catch (const UsageError& error) {
    print_diagnostic("error: ", error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    print_diagnostic("error: ", "out of memory");
  } catch (const std::exception& error) {
    print_diagnostic("error: ", error.what());
  }
  return 1;
}
