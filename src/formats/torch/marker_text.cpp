#include "formats/torch/marker_text.h"

#include <simdjson.h>

#include "base/step_names.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kSequence = ", seq = ";
constexpr std::string_view kOperatorId = ", op_id = ";
constexpr std::string_view kSizes = ", sizes = ";
constexpr std::string_view kInputIds = ", input_op_ids = ";

// Takes the last field off `text`, if it has this key.
std::optional<std::string_view> take_field(std::string_view& text, std::string_view key) {
  const size_t start = text.rfind(key);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view value = text.substr(start + key.size());
  text = text.substr(0, start);
  return value;
}

// Such as "MmBackward0".
bool is_backward_node(std::string_view name) {
  return without_final_number(name).ends_with("Backward") ||
         name.starts_with("autograd::engine::") || name == "torch::autograd::AccumulateGrad";
}

// Blocks such as "FSDP::pre_forward" have a namespace too, but one with a capital.
bool is_operator(const TorchMarker& marker) {
  const std::string_view name = marker.name;
  const bool has_namespace = name.find("::") != std::string_view::npos;
  if (has_namespace) return name[0] < 'A' || name[0] > 'Z';
  return marker.sequence || name.starts_with("triton_") || name == "detach" || name == "detach_" ||
         name == "record_param_comms";
}

bool is_json(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

}  // namespace

std::optional<TorchMarker> parse_torch_marker(std::string_view text) {
  if (text.find(" = ") == std::string_view::npos) return std::nullopt;
  take_field(text, kInputIds);
  const std::string_view sizes = take_field(text, kSizes).value_or("");
  const auto id = parse_unsigned(take_field(text, kOperatorId).value_or(""));
  const auto sequence = parse_unsigned(take_field(text, kSequence).value_or(""));
  const TorchMarker marker{text, sequence, sizes};
  // Before PyTorch 1.11 there were no ids.
  const bool is_old_operator = text.starts_with("aten::") || is_backward_node(text);
  if (!id && !is_old_operator && (!sequence || !sizes.starts_with('['))) return std::nullopt;
  return marker;
}

void describe_span(const TorchMarker& marker, Catalog& catalog, Span& span) {
  span.name = catalog.intern(marker.name);
  span.domain = is_operator(marker) ? Domain::kOperator : Domain::kRange;
  if (span.domain != Domain::kOperator) return;
  if (marker.sequence) span.value = *marker.sequence + 1;
  if (is_backward_node(marker.name)) span.flags |= Span::kBackward;
  if (!marker.sizes.starts_with('[') || !is_json(marker.sizes)) return;
  span.details = catalog.intern(R"({"Input Dims":)" + replace_all(marker.sizes, " ", "") + "}");
}

}  // namespace waveprof::formats
