#include "formats/instrumentation/function_list.h"

#include <simdjson.h>
#include <pugixml.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

ListedFunctions from_xml(const std::string& path, const std::string& text) {
  pugi::xml_document document;
  if (const auto parsed =
          document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
      !parsed) {
    fail("{} is not valid XML: {}", path, parsed.description());
  }
  const pugi::xml_node list = document.document_element().child("rocprofsys").first_child();
  if (!list.child("module_functions")) fail("{} has no rocprofsys/*/module_functions", path);
  ListedFunctions result{list.name()};
  for (const pugi::xml_node function : list.child("module_functions")) {
    result.functions.emplace_back(function.child_value("module"), function.child_value("function"));
  }
  return result;
}

ListedFunctions from_json(const std::string& text) {
  simdjson::dom::parser parser;
  ListedFunctions result;
  for (const auto [name, list] : simdjson::dom::object(parser.parse(text)["rocprofsys"])) {
    result.list = name;
    for (const simdjson::dom::element function : simdjson::dom::array(list["module_functions"])) {
      result.functions.emplace_back(std::string_view(function["module"]),
                                    std::string_view(function["function"]));
    }
  }
  return result;
}

}  // namespace

ListedFunctions read_function_list(const std::string& path) {
  const std::string text = read_input(path);
  if (trim(text).starts_with('<')) return from_xml(path, text);
  try {
    return from_json(text);
  } catch (const simdjson::simdjson_error& error) {
    fail("{} is not a JSON or XML list of functions: {}", path, error.what());
  }
}

}  // namespace waveprof::formats
