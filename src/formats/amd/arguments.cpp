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

// A site's fields are the last, and begin with one of these.
void set_arguments(Catalog& catalog, Span& span, std::string_view json) {
  const size_t site = std::min(json.find("\"Module\":"), json.find("\"Source\":"));
  if (site == json.npos) {
    span.details = json == "{}" ? StringId{} : catalog.intern(json);
    return;
  }
  span.site = catalog.intern("{" + std::string(json.substr(site)));
  if (site > 1) span.details = catalog.intern(std::string(json.substr(0, site - 1)) + "}");
}

}  // namespace waveprof::formats
