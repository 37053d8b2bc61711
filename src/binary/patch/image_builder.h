// Puts the probes of one module's functions into a probe image.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "binary/patch/trampolines.h"

namespace waveprof::binary::patch {

enum class Coverage { kNone, kFunction, kBasicBlock };

struct ProbeRequest {
  std::string_view name;
  bool time_calls = true;
  bool time_loops = false;
  Coverage coverage = Coverage::kNone;
  bool spares_bytes = false;  // moves more than it needs, so that a tiny neighbour gets a relay
  std::function<std::string(const Body&, const Loop&, size_t number)> name_loop;
  std::function<std::string(uint64_t address)> label_counter;
};

struct ProbeResult {
  bool is_placed = false;  // false when there is no room for a jump at the entry
  uint32_t skipped_loops = 0;
  uint32_t skipped_blocks = 0;
};

class ImageBuilder {
 public:
  explicit ImageBuilder(const CodeMap& map);

  // Call one of these for each function, in order. add() may be tried again at the end, when the
  // spare bytes of later functions are known too.
  ProbeResult add(const Function& function, const ProbeRequest& request);
  void skip(const Function& function, bool spares_bytes);

  std::string finish(const RuntimeOptions& options, const std::vector<std::string>& environment);

 private:
  bool is_resuming_call(uint64_t target) const;
  bool may_resume(const Function& function) const;
  void add_resume_points(const Body& body, std::vector<Probe>& probes) const;
  ProbeResult add_body(const Body& body, const ProbeRequest& request);
  void add_sites(const Body& body, const ProbeRequest& request, std::vector<Loop>& loops,
                 std::vector<Probe>& probes);
  uint32_t add_site(std::string_view name);
  uint32_t add_counter(const std::string& label);

  const CodeMap& map_;
  uint64_t address_;
  Trampolines trampolines_;
  std::vector<uint64_t> resuming_targets_;
  SpareBytes spare_;
  std::string names_;
  std::string counter_labels_;
  uint32_t counter_count_ = 0;
};

// The link-time address of a module's image. The page before it is free for a rewriter's use.
uint64_t image_address(const ElfFile& file);
bool is_library(const ElfFile& file);

}  // namespace waveprof::binary::patch
