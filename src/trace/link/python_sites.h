// PyTorch's traces have no site for an operator, but the Python calls and modules around it, as
// spans. This makes the one from the other.
#pragma once

#include <map>
#include <vector>

#include "trace/names.h"

namespace waveprof::trace {

class PythonSites {
 public:
  // Stands for a path of calls. 0 is the empty one.
  using Context = uint32_t;

  explicit PythonSites(Catalog& catalog) : catalog_(catalog), places_(1) {}

  Context inside(Context outer, StringId call);
  // JSON, as in Span::site.
  StringId site_of(Context context);

 private:
  struct Place {
    StringId module;
    StringId module_type;
    StringId model;
    StringId source;
    StringId user_line;
    StringId tuner;

    auto operator<=>(const Place&) const = default;
  };

  Place moved(Place place, std::string_view call);

  Catalog& catalog_;
  std::vector<Place> places_;  // by context
  std::map<Place, Context> contexts_;
  std::unordered_map<uint64_t, Context> steps_;  // by the outer context and the call
  std::vector<StringId> sites_;                  // by context
};

}  // namespace waveprof::trace
