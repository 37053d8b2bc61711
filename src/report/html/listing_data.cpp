#include <fmt/core.h>

#include "report/html/page_data.h"

namespace waveprof::report {
namespace {

void write_map(JsonWriter& json, const auto& map) {
  json.begin_object();
  for (const auto& [key, value] : map) json.field(key, value);
  json.end_object();
}

}  // namespace

void write_listing(JsonWriter& json, const analysis::Listing& listing) {
  json.begin_object();
  json.field("title", listing.title);
  json.field("subject", listing.kernel);
  json.field("unit", listing.unit);
  json.field("remark_heading", listing.remark_heading);
  json.field("about_links", listing.about_links);
  json.field("instruction_count", listing.instruction_count);
  json.field("cost", listing.cost);
  json.key("instructions")
      .objects(listing.instructions, [&](const analysis::ListedInstruction& instruction) {
        json.field("address", fmt::format("{:#x}", instruction.address));
        json.field("text", instruction.text);
        json.field("source", instruction.source);
        json.field("cost", instruction.cost);
        json.field("remark", instruction.remark);
        json.key("waits_for").values(instruction.waits_for);
      });
  write_map(json.key("cost_of_line"), listing.cost_of_line);
  write_map(json.key("source_text"), listing.source.text);
  write_map(json.key("why_no_text"), listing.source.why_missing);
  json.end_object();
}

}  // namespace waveprof::report
