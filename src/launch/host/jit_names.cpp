#include "launch/host/jit_names.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "capture/clock.h"
#include "launch/stacks/awaited.h"

namespace waveprof::launch {
namespace {

using binary::JitRecord;
using capture::SampleWriter;
using Format = binary::JitParser::Format;

constexpr uint64_t kReadIntervalNs = 2'000'000;
constexpr uint64_t kSampleDelayNs = 5'000'000;  // the longest from a sample until we see it
constexpr uint64_t kFewestSamples = 20;         // without a name, for a note
constexpr size_t kMostPieces = 1 << 20;
constexpr size_t kMostAddresses = 1 << 18;

// What makes the process's runtime write its names, if we know that runtime by its files.
std::string explain_lack_of_files(Task task) {
  constexpr std::pair<std::string_view, std::string_view> kSwitches[] = {
      {"node", "For WebAssembly and regular expressions, run node with --perf-basic-prof"},
      {"libnode.so", "For WebAssembly and regular expressions, run node with --perf-basic-prof"},
      {"libcoreclr.so", "Set DOTNET_PerfMapEnabled=1"},
      {"libjulia", "Set ENABLE_JITPROFILING=1"},
      {"beam.smp", "Run erl with +JPperf true"},
      {"wasmtime", "Run wasmtime with --profile=perfmap"},
      {"libdnnl.so", "Set ONEDNN_JIT_PROFILE=2"},
      {"libtorch_cpu.so", "For oneDNN's kernels, set ONEDNN_JIT_PROFILE=2"}};
  const std::vector<CodeMapping> mappings = code_mappings(task);
  for (const auto& [file, advice] : kSwitches) {
    const auto is_its = [&file](const CodeMapping& mapping) {
      return file_name(mapping.path).starts_with(file);
    };
    if (std::ranges::any_of(mappings, is_its)) {
      return fmt::format("no perf map or jitdump has them. {}", advice);
    }
  }
  return "its runtime is not known, and wrote them neither to /tmp/perf-PID.map nor to a jitdump";
}

std::string root_of(Task task) {
  return fmt::format("/proc/{}/root", task.tid);
}

}  // namespace

// In a container the process has another /tmp, and knows itself by another id.
JitNames::JitNames(Task task, SampleWriter& writer)
    : task_(task), program_(name_of({task.pid, task.pid})), writer_(writer) {
  owner_ = {.uid = file_uid_of(task).value_or(getuid())};
  if (const uint64_t started = start_time_of(task.pid)) {
    owner_.started = started + capture::read_clock(CLOCK_REALTIME) - capture::nanoseconds();
  }
  const uint32_t found_pid = own_tid_of({task.pid, task.pid});
  const uint32_t own_pid = found_pid != 0 ? found_pid : task.pid;
  files_.emplace_back(Format::kPerfMap, root_of(task), fmt::format("/tmp/perf-{}.map", own_pid),
                      owner_);
}

void JitNames::follow_dump(const std::string& path) {
  if (files_.size() > 1 && files_.back().path() == path) return;
  if (files_.size() > 1) files_.pop_back();
  // A forked child has its parent's, which is older than the child and right all the same.
  files_.emplace_back(Format::kJitDump, root_of(task_), path, JitFile::Writer{owner_.uid});
}

uint64_t JitNames::frame_in_module(uint64_t address) {
  uint32_t& module = modules_[address >> SampleWriter::kModuleBits];
  if (module == 0) module = writer_.define_generated_module();
  return SampleWriter::frame_in_module(module, address);
}

uint64_t JitNames::frame_at(uint64_t address, model::Time time, bool is_missed_if_unnamed) {
  if (time > last_read_ && capture::nanoseconds() > last_read_ + kReadIntervalNs) refresh();
  const auto after = code_.upper_bound(address);
  const bool is_named = after != code_.begin() && address < std::prev(after)->second.end;
  if (is_named) write(std::prev(after)->first, std::prev(after)->second);
  if (sampled_.size() == kMostAddresses) sampled_.clear();
  Sampled& sampled = sampled_[address];
  sampled.last = std::max(sampled.last, time);
  sampled.lacks_name |= !is_named;
  if (is_missed_if_unnamed && !is_named) {
    ++sampled.unnamed;
    if (++ever_unnamed_ == kFewestSamples) lack_of_files_ = explain_lack_of_files(task_);
  }
  return frame_in_module(address);
}

void JitNames::write(uint64_t start, Code& code) {
  if (std::exchange(code.is_written, true)) return;
  const uint64_t first = frame_in_module(start);
  writer_.name_generated_code({code.since, first, first + (code.end - start)}, *code.name,
                              *code.file, code.line);
}

// It takes the place of whatever it overlaps.
void JitNames::put(uint64_t start, Code code) {
  if (code.end <= start) return;
  auto old = code_.upper_bound(start);
  if (old != code_.begin() && std::prev(old)->second.end > start) --old;
  bool is_correction = false;
  for (; old != code_.end() && old->first < code.end; old = code_.erase(old)) {
    const Code& covered = old->second;
    is_correction |=
        covered.is_written && covered.since == code.since && *covered.name != *code.name;
  }
  lacks_times_ |= is_correction;
  if (code_.size() == kMostPieces) code_.clear();
  Code& kept = code_[start] = std::move(code);
  if (is_correction) write(start, kept);
  for (auto entry = sampled_.lower_bound(start); entry != sampled_.end() && entry->first < kept.end;
       ++entry) {
    Sampled& sampled = entry->second;
    if (sampled.lacks_name || sampled.last >= kept.since) write(start, kept);
    sampled = {sampled.last};
  }
}

void JitNames::add(const JitRecord& record, model::Time since) {
  if (record.name.empty()) return;
  const uint64_t end = record.start + record.size;
  Code code{end, since, std::make_shared<std::string>(record.name),
            std::make_shared<std::string>()};
  uint64_t start = record.start;
  for (const JitRecord::Line& line : record.lines) {
    if (line.address < start || line.address >= end) continue;
    if (code.line != 0) {
      code.end = line.address;
      put(std::exchange(start, line.address), code);
    }
    code.line = line.line;
    if (line.file != *code.file) code.file = std::make_shared<std::string>(line.file);
  }
  code.end = end;
  put(start, code);
}

void JitNames::move(const JitRecord& record, model::Time since) {
  const auto first = code_.lower_bound(record.moved_from);
  const auto last = code_.lower_bound(std::max(record.moved_from, record.moved_from + record.size));
  std::vector<std::pair<uint64_t, Code>> pieces(first, last);
  code_.erase(first, last);
  const uint64_t shift = record.start - record.moved_from;
  for (auto& [start, code] : pieces) {
    put(start + shift, {code.end + shift, since, code.name, code.file, code.line});
  }
}

// A record without a time was written between the last read and this one.
void JitNames::read_files(bool is_last) {
  const model::Time now = capture::nanoseconds();
  const model::Time guess = last_read_ + std::min(now - last_read_, kSampleDelayNs) / 2;
  const uint64_t clock_offset = now - capture::read_clock(CLOCK_MONOTONIC);
  last_read_ = now;
  for (JitFile& file : files_) {
    file.read_more(is_last, [&](const JitRecord& record) {
      const model::Time time = record.time + clock_offset;
      const model::Time since = record.time != 0 && time <= capture::nanoseconds() ? time : guess;
      record.moved_from != 0 ? move(record, since) : add(record, since);
    });
  }
}

void JitNames::refresh() {
  if (!sampled_.empty() || last_read_ == 0) read_files(false);
}

void JitNames::finish() {
  constexpr uint64_t kStacksForEachUnnamed = 10;
  if (sampled_.empty()) return;
  read_files(true);
  uint64_t unnamed = 0;
  for (const auto& [address, sampled] : sampled_) unnamed += sampled.unnamed;
  bool is_explained = false;
  for (const JitFile& file : files_) {
    if (file.problem().empty() || (unnamed == 0 && code_.empty())) continue;
    writer_.note(file.problem());
    is_explained = true;
  }
  if (lacks_times_) {
    writer_.note(fmt::format(
        "the perf map of `{}` names some code twice, and was written too late to tell when; the "
        "later name is used",
        program_));
  }
  if (is_explained || unnamed < kFewestSamples || unnamed * kStacksForEachUnnamed < stacks_) return;
  const std::string& reason = !runtime_problem_.empty() ? runtime_problem_ : lack_of_files_;
  writer_.note(fmt::format("the generated code of `{}` has no names, as {}", program_, reason));
}

}  // namespace waveprof::launch
