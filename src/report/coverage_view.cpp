#include "report/coverage_view.h"

#include "base/error.h"
#include "base/json_writer.h"

namespace waveprof::report {
namespace {

std::string source_of(const analysis::CoveragePoint& point) {
  if (point.file.empty()) return point.function;
  return fmt::format("{} [{}:{}]", point.function, point.file, point.line);
}

void write_summary(JsonWriter& json, const analysis::Coverage& coverage) {
  json.begin_object();
  json.field("count", coverage.code.covered);
  json.field("size", coverage.code.possible);
  json.key("coverage").begin_object();
  json.field("total", coverage.code.share());
  json.field("addresses", coverage.code.share());
  json.field("modules", coverage.modules.share());
  json.field("functions", coverage.functions.share());
  json.end_object();
  json.end_object();
}

void write_coverage(JsonWriter& json, const analysis::Coverage& coverage) {
  json.begin_object();
  json.key("rocprofsys").begin_object();
  json.key("coverage").begin_object();
  write_summary(json.key("summary"), coverage);
  json.key("details").objects(coverage.points, [&](const analysis::CoveragePoint& point) {
    json.field("count", point.count);
    json.field("address", point.address);
    json.field("line", point.line);
    json.field("module", point.module);
    json.field("function", point.function);
    json.field("source", source_of(point));
  });
  json.end_object();
  json.end_object();
  json.end_object();
}

}  // namespace

std::string coverage_percentages(const analysis::Coverage& coverage) {
  const auto line = [](std::string_view name, const analysis::CoveredShare& part) {
    return fmt::format("{:<17} :: {:6.2f}%  ({} of {})\n", name, 100 * part.share(), part.covered,
                       part.possible);
  };
  return line("code coverage", coverage.code) + line("module coverage", coverage.modules) +
         line("function coverage", coverage.functions);
}

std::string coverage_text(const analysis::Coverage& coverage) {
  std::string text;
  for (const analysis::CoveragePoint& point : coverage.points) {
    text += fmt::format("{:>8}  {:>#8x}  {}\n", point.count, point.address, source_of(point));
  }
  return text;
}

std::string coverage_json(const analysis::Coverage& coverage) {
  return json_document([&](JsonWriter& json) { write_coverage(json, coverage); });
}

}  // namespace waveprof::report
