// Finds what a user names: files of any registered format, and folders of them.
// Commands use trace::open(), which adds what comes after reading.
#pragma once

#include <string>
#include <vector>

#include "formats/input_format.h"
#include "model/sink.h"

namespace waveprof::formats {

// Few commands have a use for thread traces. The others refuse them.
enum class Waves { kRefused, kToo, kOnly };

class Inputs : public model::Source {
 public:
  // Fails if a named file cannot be read, or a folder has nothing that can. A run that is there in
  // several formats is kept once.
  explicit Inputs(const std::vector<std::string>& paths, Waves waves = Waves::kRefused);
  explicit Inputs(std::vector<Input> files) : files_(std::move(files)) {}

  // Reads those that hold events.
  void read(model::Catalog& catalog, model::Sink& sink) override;

  const std::vector<Input>& files() const { return files_; }
  std::vector<Input> files_of(Content content) const;
  // About files that were passed over, and about formats that were not chosen.
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  bool add_waves(const std::string& path);
  void add(const std::string& path);
  void search(const std::string& folder);
  void keep(Input input);
  void drop_repeats();

  Waves waves_ = Waves::kRefused;
  std::vector<Input> files_;
  std::vector<Input> passed_over_;
  std::vector<std::string> warnings_;
  std::vector<std::string> notes_;
};

}  // namespace waveprof::formats
