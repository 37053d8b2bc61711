#pragma once

#include <functional>
#include <string_view>

#include "formats/model_names.h"

namespace waveprof::formats {

using ArgumentVisitor = std::function<void(std::string_view name, std::string_view value)>;

inline bool has_arguments(const Span& span) {
  return is_set(span.details) || is_set(span.site);
}

// Visits each field of a span's details and of its site. AMD's files hold values as text.
void for_each_argument(const Catalog& catalog, const Span& span, const ArgumentVisitor& visit);

// The reverse: `json` is an object of all those fields.
void set_arguments(Catalog& catalog, Span& span, std::string_view json);

}  // namespace waveprof::formats
