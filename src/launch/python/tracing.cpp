#include "launch/python/tracing.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json_writer.h"
#include "base/pattern.h"
#include "base/text.h"

namespace waveprof::launch {
namespace {

void write_patterns(JsonWriter& json, const std::string& key,
                    const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) const Pattern checked(pattern);
  json.key(key).values(patterns);
}

std::string configuration(const PythonTracing& tracing) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  json.begin_object();
  for (const auto& [kind, filter] :
       {std::pair("functions", &tracing.functions), {"modules", &tracing.files}}) {
    write_patterns(json, fmt::format("include_{}", kind), filter->include);
    write_patterns(json, fmt::format("exclude_{}", kind), filter->exclude);
    write_patterns(json, fmt::format("restrict_{}", kind), filter->restrict_to);
  }
  const auto labels = [&](const char* part) {
    return std::find(tracing.label.begin(), tracing.label.end(), part) != tracing.label.end();
  };
  json.field("include_args", labels("args"));
  json.field("include_filename", labels("file"));
  json.field("include_line", labels("line"));
  json.field("full_filepath", tracing.full_paths);
  json.field("qualified_names", tracing.qualified_names);
  json.field("trace_c", tracing.c_calls);
  json.field("annotate_trace", tracing.details);
  json.field("verbosity", tracing.verbosity);
  json.end_object();
  return text;
}

}  // namespace

void add_python_tracing(Plan& plan, const PythonTracing& tracing) {
  plan.environment["WAVEPROF_PYTHON_CONFIG"] = configuration(tracing);
  plan.environment["WAVEPROF_PYTHON_TRACE"] = tracing.only_marked ? "marked" : "all";
  if (!tracing.setup_file.empty()) {
    if (!exists(tracing.setup_file)) fail("there is no set-up file {}", tracing.setup_file);
    plan.environment["WAVEPROF_PYTHON_SETUP"] = absolute_path(tracing.setup_file);
  }
  std::string& path =
      plan.environment.try_emplace("PYTHONPATH", environment("PYTHONPATH")).first->second;
  path = fmt::format("{0}/python-startup:{0}/python:{0}/compat/python{1}{2}",
                     installed_path("lib/waveprof"), path.empty() ? "" : ":", path);
}

}  // namespace waveprof::launch
