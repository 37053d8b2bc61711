// Runs each case in the current folder, which it empties first. A crash ends the process as usual.
// Undefined behaviour and stray exceptions do not: the first case of each kind is saved in
// $WAVEPROF_FUZZ_FINDINGS, so that one shallow fault does not hide those behind it.
#include <cxxabi.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "case.h"
#include "command/command.h"

// NOLINTBEGIN(bugprone-reserved-identifier): UBSan's interface for monitors
extern "C" void __ubsan_get_current_report_data(const char** kind, const char** message,
                                                const char** file, unsigned* line, unsigned* column,
                                                char** address);
// NOLINTEND(bugprone-reserved-identifier)

namespace waveprof::fuzz {
namespace {

constexpr time_t kHangSeconds = 10;

std::string_view current_case;

void save_finding(const std::string& name, std::string_view description) {
  const std::string path = join_path(environment("WAVEPROF_FUZZ_FINDINGS"), name);
  if (exists(path)) return;
  write_file(path, current_case);
  write_file(path + ".txt", fmt::format("{}\n", description));
}

// In CPU time, unlike libFuzzer's own limit, so that a busy machine makes no findings.
void abort_after(time_t seconds) {
  std::signal(SIGPROF, [](int) { std::abort(); });
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void write_files(const Case& input) {
  for (const std::string& path : list_folder(".")) remove_tree(path);
  for (const File& file : input.files) {
    make_folders(parent_folder(file.name));
    std::FILE* stream = std::fopen(file.name.c_str(), "w");
    if (stream == nullptr) fail_errno("create", file.name);
    std::fwrite(file.content.data(), 1, file.content.size(), stream);
    std::fclose(stream);
  }
}

void run(const std::vector<std::string_view>& words) {
  if (run_parser(words.at(0), std::string(words.at(1)))) return;
  const auto command = std::ranges::find(commands(), words[0], &CommandInfo::name);
  if (command == commands().end()) std::abort();
  run_command(*command, "", {words.begin() + 1, words.end()});
}

void run_and_judge(const Case& input) {
  const std::vector<std::string_view> words = split(input.command, " ");
  try {
    run(words);
  } catch (const Error& error) {
    print_diagnostic("error: ", error.what());
  } catch (const std::exception& error) {
    const std::string type = abi::__cxa_current_exception_type()->name();
    save_finding(fmt::format("exception-{}-{}", words[0], type), error.what());
  }
}

}  // namespace
}  // namespace waveprof::fuzz

using namespace waveprof::fuzz;

extern "C" void __ubsan_on_report() {  // NOLINT(bugprone-reserved-identifier)
  const char* kind = nullptr;
  const char* message = nullptr;
  const char* file = nullptr;
  unsigned line = 0;
  unsigned column = 0;
  char* address = nullptr;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  save_finding(fmt::format("undefined-{}-{}", waveprof::file_name(file), line),
               fmt::format("{}:{}: {}", file, line, message));
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  current_case = {bytes, size};
  const Case input = parse_case(current_case);
  if (input.files.empty()) return -1;
  write_files(input);
  abort_after(kHangSeconds);
  run_and_judge(input);
  abort_after(0);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* bytes, size_t size, size_t room, unsigned seed) {
  Case input = parse_case({bytes, size});
  if (input.files.empty()) return size;
  mutate(input, seed);
  const std::string mutated = to_bytes(input);
  return mutated.size() > room ? size : mutated.copy(bytes, room);
}
