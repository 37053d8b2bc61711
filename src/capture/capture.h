#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "capture/finish.h"
#include "capture/launch_file.h"
#include "capture/symbolizer.h"
#include "model/sink.h"

namespace waveprof::capture {

// Whether `path` is a capture's folder, or one of its parts.
bool is_capture(const std::string& path);

// The `.part` files in `folder`, and the `.head` files of parts that are still raw, by name.
std::vector<std::string> list_parts(const std::string& folder);

class Capture : public model::Source {
 public:
  // `path` is a folder or one part. The symbolizer serves raw parts.
  Capture(const std::string& path, std::shared_ptr<Symbolizer> symbolizer);

  // To read only some of them.
  std::vector<std::string>& parts() { return parts_; }

  uint64_t stored_bytes() const;

  // Keeps what the launchers of this rank recorded; the others may still be running. -1 keeps all.
  void keep_launches_of(int rank);
  // Keeps the parts of every `count`th process, from the one at `index`.
  void keep_share(size_t index, size_t count);
  // The next read() takes that part from `finish`, which must last until then.
  void follow(BackgroundFinish& finish) { followed_ = &finish; }

  // Times on all hosts are moved onto the clock of one, by their times of day.
  // A part that cannot be read is counted as loss. If none can, that is an Error.
  void read(model::Catalog& catalog, model::Sink& sink) override;

 private:
  void read_part(const std::string& part, model::Catalog& catalog, model::Sink& sink);
  void account_for_launches(model::Catalog& catalog) const;
  int64_t clock_shift(const std::string& part, model::Catalog& catalog) const;

  std::string path_;
  std::shared_ptr<Symbolizer> symbolizer_;
  std::vector<std::string> parts_;
  std::vector<LaunchFile> launches_;
  std::map<std::string, int64_t> shift_of_host_;
  BackgroundFinish* followed_ = nullptr;
  bool is_share_ = false;
};

}  // namespace waveprof::capture
