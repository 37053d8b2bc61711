#include "formats/amd/arguments.h"

#include <vector>

#include "base/error.h"
#include "formats/io/json_reader.h"

namespace waveprof::formats {
namespace {

void for_each_field(std::string_view details, const ArgumentVisitor& visit) {
  if (details.empty()) return;
  std::optional<JsonDocument> document;
  std::vector<std::pair<std::string_view, std::string_view>> arguments;
  try {
    document.emplace(details, "")
        .root()
        .for_each_field([&](std::string_view name, JsonValue& value) {
          arguments.emplace_back(
              name, value.type() == JsonValue::Type::kText ? value.text() : value.raw());
        });
  } catch (const Error&) {
    arguments = {{"details", details}};  // an agent cuts long text short
  }
  for (const auto& [name, value] : arguments) visit(name, value);
}

}  // namespace

void for_each_argument(const Catalog& catalog, const Span& span, const ArgumentVisitor& visit) {
  for_each_field(catalog[span.details], visit);
  for_each_field(catalog[span.site], visit);
}

}  // namespace waveprof::formats
