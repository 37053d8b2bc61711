#include "report/causal_view.h"

#include <fmt/core.h>

#include <map>

#include "base/json_writer.h"
#include "base/text.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using analysis::CausalPrediction;

constexpr size_t kMaxLocations = 6;

std::string table_of(std::span<const CausalPrediction* const> predictions) {
  using Align = TextTable::Align;
  TextTable table({{"Samples"},
                   {"Made faster by"},
                   {"Gains"},
                   {"+-"},
                   {"Tries"},
                   {"Code", Align::kLeftElided}});
  for (const CausalPrediction* prediction : predictions) {
    for (const CausalPrediction::Point& point : prediction->points) {
      const bool is_first = &point == &prediction->points.front();
      table.add_row({is_first ? format_percent(prediction->sample_share) : "",
                     fmt::format("{}%", point.speedup_percent), format_percent(point.gain),
                     point.error ? format_percent(*point.error) : "",
                     format_count(point.experiments), is_first ? prediction->location : ""});
    }
  }
  return table.render();
}

void write_predictions(JsonWriter& json, std::span<const CausalPrediction> predictions) {
  json.begin_object();
  json.key("predictions").objects(predictions, [&](const CausalPrediction& prediction) {
    json.field("location", prediction.location);
    json.field("progress_point", prediction.progress_point);
    json.field("kind", prediction.is_latency ? "latency" : "throughput");
    json.field("sample_share", prediction.sample_share);
    json.field("slope", prediction.slope);
    json.key("points").objects(prediction.points, [&](const CausalPrediction::Point& point) {
      json.field("speedup", point.speedup_percent / 100.0);
      json.field("gain", point.gain);
      if (point.error) json.field("error", *point.error);
      json.field("experiments", point.experiments);
    });
  });
  json.end_object();
}

}  // namespace

std::string causal_text(std::span<const CausalPrediction> predictions) {
  std::map<std::string, std::vector<const CausalPrediction*>> by_title;
  for (const CausalPrediction& prediction : predictions) {
    by_title[fmt::format("{} \"{}\"", prediction.is_latency ? "Latency of" : "Time per",
                         printable(prediction.progress_point))]
        .push_back(&prediction);
  }
  std::string text;
  for (const auto& [title, rows] : by_title) {
    const size_t shown = std::min(rows.size(), kMaxLocations);
    text +=
        fmt::format("\n{}, most promising code first\n{}", title, table_of({rows.data(), shown}));
    if (shown < rows.size()) text += fmt::format("and {} more places\n", rows.size() - shown);
  }
  return text;
}

std::string causal_json(std::span<const CausalPrediction> predictions) {
  return json_document([&](JsonWriter& json) { write_predictions(json, predictions); });
}

}  // namespace waveprof::report
