#include "launch/python/tracing.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json_writer.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/python/triton.h"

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

void add_startup_module(Variables& variables) {
  std::string& path =
      variables.try_emplace(variable::kPythonPath, environment(variable::kPythonPath))
          .first->second;
  path = fmt::format("{0}/python-startup:{0}/python:{0}/compat/python{1}{2}",
                     installed_path("lib/waveprof"), path.empty() ? "" : ":", path);
}

}  // namespace

void PythonTracing::add_variables(Variables& variables) const {
  variables[variable::kPythonConfig] = configuration(*this);
  variables[variable::kPythonTrace] = only_marked ? "marked" : "all";
  if (!setup_file.empty()) {
    if (!exists(setup_file)) fail("there is no set-up file {}", setup_file);
    variables[variable::kPythonSetup] = absolute_path(setup_file);
  }
  add_startup_module(variables);
}

void trace_triton_launches(Variables& variables) {
  variables[variable::kPythonTrace] = "triton";
  add_startup_module(variables);
}

}  // namespace waveprof::launch
