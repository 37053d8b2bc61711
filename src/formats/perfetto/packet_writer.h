// Writes Perfetto's protobuf format: tracks, and the events on them.
//
// Packets may come in any order, except that the slices of one track must nest and that events with
// equal times keep their order. formats/timeline.h arranges slices so.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace waveprof::formats {

class PerfettoWriter {
 public:
  using TrackId = uint64_t;

  struct Argument {
    std::string_view name;
    std::variant<uint64_t, double, std::string_view> value;
  };

  struct Event {
    std::string_view name;
    std::string_view category;
    std::span<const Argument> arguments;
    std::span<const uint64_t> flows;  // an arrow joins the events that share one of these
  };

  explicit PerfettoWriter(const std::string& path);
  ~PerfettoWriter();

  TrackId add_process(uint32_t pid, std::string_view name);
  TrackId add_thread(uint32_t pid, uint32_t tid, std::string_view name);
  // Perfetto draws sibling tracks of the same name as one. A parent of 0 is the top level.
  TrackId add_track(TrackId parent, std::string_view name);
  TrackId add_counter(TrackId parent, std::string_view name, std::string_view unit = "");

  void begin(TrackId track, uint64_t time, const Event& event);
  void end(TrackId track, uint64_t time);
  void instant(TrackId track, uint64_t time, const Event& event);
  void count(TrackId counter, uint64_t time, double value);

  // The caller numbers frames and stacks, from 1. A stack lists its frames from the outermost.
  void add_frame(uint64_t frame, std::string_view function, std::string_view module);
  void add_stack(uint64_t stack, std::span<const uint64_t> frames);
  void sample(uint32_t pid, uint32_t tid, uint64_t time, uint64_t stack);

  void commit();  // the file appears now

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace waveprof::formats
