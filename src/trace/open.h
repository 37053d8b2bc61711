// Every command opens its inputs here, so that an answer never depends on their format.
#pragma once

#include <string>
#include <vector>

#include "formats/input.h"
#include "trace/linked_source.h"

namespace waveprof::trace {

// Inputs that are recognised and not yet read.
class Recording : public Source {
 public:
  Recording(Inputs inputs, Selection selection)
      : inputs_(std::move(inputs)), selection_(std::move(selection)) {}

  // A command calls one of these two, once.
  void read(Catalog& catalog, Sink& sink) override;
  Store load();

  const std::vector<Input>& files() const { return inputs_.files(); }
  const Selection& selection() const { return selection_; }
  // Fails if writing a file whose path starts and ends like this could replace an input.
  void protect_from(const std::string& path_start, std::string_view path_end = "") const {
    inputs_.protect_from(path_start, path_end);
  }

 private:
  Inputs inputs_;
  Selection selection_;
};

Recording open(const std::vector<std::string>& paths, Selection selection = {});

}  // namespace waveprof::trace
