// Writes the samples that a launcher takes as a raw part. They hold addresses, so symbols wait
// until the recording ends, and they can be read if the launcher is killed. For one thread at a
// time.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "capture/raw_layout.h"
#include "model/events.h"

namespace waveprof::capture {

class SampleWriter {
 public:
  // The path of code that is in no file.
  static constexpr char kGeneratedModule[] = "[generated code]";
  // The modules of all processes lie side by side in one imagined address space.
  static constexpr unsigned kModuleBits = 40;

  struct Place {
    std::string stem;
    uint64_t launch = 0;
    uint32_t pass = 0;
    uint64_t ring_bytes = 0;
  };

  // The files are made when there is a first sample. What cannot be written is counted.
  explicit SampleWriter(Place place);
  SampleWriter(const SampleWriter&) = delete;
  SampleWriter& operator=(const SampleWriter&) = delete;
  ~SampleWriter();

  model::StringId intern(std::string_view text);
  // The frames of a sample. A module is known by a number from 1, and has the file's addresses.
  void define_module(uint32_t number, std::string_view path, std::string_view build_id);
  std::string_view module_path(uint32_t number) const;
  static uint64_t frame_in_module(uint32_t number, uint64_t address);
  model::FrameId function(std::string_view name, std::string_view file, uint32_t flags);
  // A module for one process's generated code. Its names may come after its samples.
  uint32_t define_generated_module();
  void name_generated_code(GeneratedCode code, std::string_view name, std::string_view file,
                           uint32_t line);

  // `sample.ticks` is in nanoseconds.
  void add(const SampledThread& thread, const StackSample& sample, uint32_t count,
           std::span<const uint64_t> frames);
  void add(const SampledThread& thread, const WaitSample& wait, std::span<const uint64_t> frames);
  // The row's thread, holder and stack are given beside it.
  void add(const SampledThread& thread, StandstillHeader header, const model::Standstill& row,
           std::span<const uint64_t> frames);
  // Something that a reader should know. Only the first few different ones are kept.
  void note(std::string_view text);
  void flush();
  // Returns how many samples were lost without a part to count them.
  uint64_t close();

 private:
  void begin_sample(const SampledThread& thread, size_t frames);
  bool open_files();
  bool write_head();
  bool append_chunk();

  Place place_;
  PartHeader header_{};
  int head_ = -1;
  int log_ = -1;
  std::unordered_map<std::string, model::StringId> strings_;
  std::map<std::pair<model::StringId, model::StringId>, model::FrameId> functions_;
  std::map<uint32_t, std::string> module_paths_;
  std::vector<uint64_t> new_definitions_;
  std::vector<uint64_t> words_;  // of the next chunk
  uint64_t samples_in_chunk_ = 0;
  uint32_t notes_ = 0;
  uint32_t generated_names_ = 0;
  uint32_t last_generated_module_ = (kNamedFrameBit >> kModuleBits) - 1;  // they count downwards
  SampledThread thread_{};  // of the chunk's last sample
  uint32_t sequence_ = 0;
  uint64_t log_bytes_ = 0;
};

}  // namespace waveprof::capture
