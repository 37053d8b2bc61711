// Parsers whose commands would start a program, or spend nearly all their time on something else.
#include <cstdlib>
#include <cstring>
#include <map>

#include "analysis/coverage.h"
#include "analysis/metrics/formula.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/jit_records.h"
#include "binary/module_symbols.h"
#include "binary/patch/module_plan.h"
#include "binary/patch/rewrite.h"
#include "binary/stacks/loaded_elf.h"
#include "binary/stacks/python_code.h"
#include "binary/stacks/registers.h"
#include "case.h"
#include "compat/rocprofv3/job_file.h"
#include "compat/settings/path_keys.h"
#include "compat/systems/translate.h"
#include "formats/causal/experiment_files.h"
#include "formats/instrumentation/function_list.h"
#include "launch/gpu/kernel_request.h"
#include "report/call_graph/call_graph_view.h"

namespace waveprof::fuzz {
namespace {

// A process whose whole memory is one file, from address 0.
class FileMemory final : public binary::ProcessMemory {
 public:
  explicit FileMemory(const std::string& path) : bytes_(read_file(path)) {}

  bool read(uint64_t address, void* bytes, size_t count) override {
    return address <= bytes_.size() &&
           bytes_.copy(static_cast<char*>(bytes), count, address) == count;
  }

 private:
  std::string bytes_;
};

// What is printed of a formula must parse to the same again.
void parse_formula(const std::string& path) {
  const std::string printed = metrics::to_text(metrics::parse_formula(read_file(path)));
  if (metrics::to_text(metrics::parse_formula(printed)) != printed) std::abort();
}

void load_settings(const std::string& path) {
  compat::Settings settings;
  settings.set("ROCPROFSYS_CONFIG_FILE", path);
  settings.load();
  const compat::OutputPlace place = compat::output_place(settings, {"program", "argument"});
  place.path("name");
  launch::Plan plan;
  compat::set_gpu_tracing(settings, plan);
  in_periods(compat::translate(settings, place, plan).omissions.periods, 1'000'000'000);
}

void read_jobs(const std::string& path) {
  const auto takes_list = [](std::string_view flag) { return contains(flag, "format"); };
  compat::expand_job_file(path, {"-s", "-d=x"}, takes_list);
}

void expand_keys(const std::string& path) {
  const std::string text = read_file(path);
  compat::PathKeys({"program", text}).expand(text);
}

void parse_words(const std::string& path) {
  const std::string text = read_file(path);
  parse_integer(text);
  parse_unsigned(text);
  parse_real(text);
  printable(text);
  if (valid_utf8(valid_utf8(text)) != valid_utf8(text)) std::abort();
  launch::KernelFilter{.iterations = {text}}.iteration_ranges();
}

void unwind_and_name(const std::string& path) {
  const binary::ElfFile file(path);
  binary::ModuleSymbols symbols(path, "");
  FileMemory memory(path);
  binary::Registers registers;
  for (unsigned number = 0; number < binary::kRegisterCount; ++number) registers.set(number, 64);
  binary::CallFrames::of(file).for_each([&](const binary::FrameEntry& entry) {
    for (const uint64_t address : {entry.start, entry.start / 2 + entry.end / 2, entry.end - 1}) {
      symbols.frames_at(address);
      const std::optional<binary::FrameRow> row = binary::row_at(entry, address);
      if (!row || row->cfa_register != binary::FrameRow::kCfaIsExpression) continue;
      binary::evaluate(binary::FrameRow::expression(entry, row->cfa_operand), 0, registers, memory);
    }
  });
  const binary::Mapping mapping{.end = file.bytes().size(), .executable = true};
  if (const auto loaded = binary::LoadedElf::at(memory, mapping, file.header().entry, 64)) {
    loaded->build_id();
  }
}

template <binary::patch::Coverage kCoverage>
void plan_probes(const std::string& path) {
  binary::patch::embedded_environment(path);
  const binary::ElfFile file = binary::patch::open_instrumentable(path);
  const binary::patch::ProbeOptions options{
      .labels = {true, true, true, true}, .time_loops = true, .coverage = kCoverage};
  binary::patch::rewrite(file, binary::patch::plan_module(file, path, options, false).image);
}

// The file is at once a DWARF expression, and a code object and a string of each CPython.
void read_memory(const std::string& path) {
  FileMemory memory(path);
  binary::Registers registers;
  registers.set(binary::kRsp, 8);
  binary::evaluate(read_file(path), 0, registers, memory);
  const binary::PythonLayout layout{.code = {.line_table = 8, .first_line = 16},
                                    .text = {.length = 0, .bytes = 8, .state = 20, .ascii = 24}};
  for (uint32_t version = layout.kOldestVersion; version <= layout.kNewestVersion; ++version) {
    std::vector<char> text(32);
    binary::read_python_text(memory, layout, version, 8, text);
    binary::python_line(memory, layout, version, 8, 100);
  }
}

// In two pieces, as a file that grows is read.
template <binary::JitParser::Format kFormat>
void read_jit_names(const std::string& path) {
  const std::string file = read_file(path);
  const std::string_view bytes = file;
  const auto visit = [](const binary::JitRecord& record) {
    if (record.start + record.size < record.start) std::abort();
  };
  binary::JitParser parser(kFormat);
  const uint64_t done = parser.parse(bytes.substr(0, bytes.size() / 2), false, visit);
  if (done < bytes.size()) parser.parse(bytes.substr(done), true, visit);
}

void read_profile(const std::string& path) {
  report::call_graph_text(report::read_call_graph_json(path, "wall_clock"), {}, 0);
}

const std::map<std::string_view, void (*)(const std::string&)> kParsers = {
    {"parse-formula", parse_formula},
    {"parse-settings", load_settings},
    {"parse-keys", expand_keys},
    {"parse-words", parse_words},
    {"parse-frames", unwind_and_name},
    {"parse-probes", plan_probes<binary::patch::Coverage::kNone>},
    {"parse-blocks", plan_probes<binary::patch::Coverage::kBasicBlock>},
    {"parse-memory", read_memory},
    {"parse-perf-map", read_jit_names<binary::JitParser::Format::kPerfMap>},
    {"parse-jitdump", read_jit_names<binary::JitParser::Format::kJitDump>},
    {"parse-profile", read_profile},
    {"parse-jobs", read_jobs},
    {"parse-functions", [](const std::string& path) { formats::read_function_list(path); }},
    {"parse-coverage",
     [](const std::string& path) { analysis::coverage_of(formats::read_coverage_counts(path)); }},
    {"parse-experiments",
     [](const std::string& path) { formats::save_experiments(path, {}, false); }},
};

}  // namespace

bool run_parser(std::string_view name, const std::string& path) {
  const auto parser = kParsers.find(name);
  if (parser != kParsers.end()) parser->second(path);
  return parser != kParsers.end();
}

}  // namespace waveprof::fuzz
