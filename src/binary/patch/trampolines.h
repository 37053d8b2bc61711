// Writes the machine code of trampolines: probes, and copies of the instructions they displace.
// hooks.S is the other side of the conventions used here.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "binary/patch/displacement.h"
#include "binary/patch/image.h"

namespace waveprof::binary::patch {

struct Probe {
  // At one step they run in this order. Jumps within the function skip the first two kinds, and
  // jumps within a loop the third too.
  enum Kind : uint8_t {
    kEnterFunction,
    kCountCall,
    kEnterLoop,
    kLeaveLoop,
    kCloseAbandoned,
    kCountBlock,
  };

  uint32_t step;
  Kind kind;
  uint32_t index = 0;  // of its site or its counter

  auto operator<=>(const Probe&) const = default;
};

class Trampolines {
 public:
  static constexpr uint32_t kCodeOffset = align_up(sizeof(ImageHeader), 64);

  explicit Trampolines(uint64_t image_address) : image_address_(image_address) {}

  // `probes` are sorted, and at moved steps.
  void add_function(const Body& body, const Displacement& displacement,
                    std::span<const Probe> probes, std::span<const Loop> loops);
  // Completes the code, once the offsets of what follows it in the image are known.
  void bind(uint32_t hooks_offset, uint32_t counters_offset);

  std::vector<uint8_t> code;
  std::vector<uint32_t> module_fields;
  std::vector<Patch> patches;
  std::vector<Origin> origins;
  std::vector<SiteRecord> sites;  // the caller adds them, and add_function() sets `resume`

 private:
  struct Labels {
    uint32_t door;
    uint32_t from_function;
    uint32_t from_loop;
    uint32_t loop = 0;  // from 1
  };
  struct PendingJump {
    uint32_t field;
    uint32_t from;
    uint32_t to;
  };

  uint32_t here() const { return kCodeOffset + code.size(); }
  void put(std::initializer_list<uint8_t> bytes);
  // These end an instruction but for `bytes_after`, with the distance to something.
  uint32_t put_distance(uint64_t image_offset, uint32_t bytes_after = 0);
  void put_module_distance(uint64_t address, uint32_t bytes_after = 0);
  void put_data_distance(uint32_t offset, uint32_t bytes_after = 0);
  void put_jump_target(uint32_t from, uint32_t to, uint64_t address);
  void stand_for(uint64_t address, uint16_t pushed_bytes = 0, bool is_copy = false);

  void add_probe(const Probe& probe, const Body& body);
  void add_function_entry(uint32_t site);
  void add_hook_call(uint64_t address, uint32_t hook, uint32_t site);
  void add_count(uint64_t address, uint32_t counter, bool keep_flags);
  void add_copy(uint32_t index, const Step& step);
  void add_verbatim(const Step& step);
  void add_call(const Step& step);
  void add_door(uint64_t address, const Door& door);

  uint64_t image_address_;
  std::vector<uint32_t> data_fields_;
  std::vector<uint32_t> counter_fields_;

  // For the function being added.
  const Displacement* displacement_ = nullptr;
  std::vector<Labels> labels_;
  std::vector<PendingJump> pending_;
};

}  // namespace waveprof::binary::patch
