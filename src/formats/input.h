// Opens whatever a user names: captures, AMD's files, PyTorch traces, and folders of them.
#pragma once

#include <string>
#include <vector>

#include "formats/recognise.h"

namespace waveprof::formats {

class Inputs : public model::Source {
 public:
  // Fails if a named file cannot be read, or a folder has nothing that can. A run that is there in
  // several formats is read once.
  explicit Inputs(const std::vector<std::string>& paths);
  explicit Inputs(std::vector<Input> files) : files_(std::move(files)) {}

  void read(model::Catalog& catalog, model::Sink& sink) override;

  const std::vector<Input>& files() const { return files_; }
  // Fails if writing a file whose path starts and ends like this could replace an input.
  void protect_from(const std::string& path_start, std::string_view path_end = "") const;

 private:
  void add(const std::string& path);
  void add_folder(const std::string& folder);
  void keep(Input input);
  void drop_repeats();

  std::vector<Input> files_;
  std::vector<Input> passed_over_;
};

}  // namespace waveprof::formats
