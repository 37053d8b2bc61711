// One shader engine's part of a viewer folder. Its own files are written as it is decoded; what
// goes into the files that all engines share is kept.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "formats/threadtrace/decoded_trace.h"
#include "threadtrace/timeline.h"

namespace waveprof::formats {

struct ViewerFile {
  std::string name;
  int64_t begin = 0;
  int64_t end = 0;
};

class ViewerStream : public threadtrace::Listener {
 public:
  ViewerStream(const DecodedDispatch& dispatch, uint64_t shader_engine, std::string folder);

  void on_wave(const threadtrace::Wave& wave, const threadtrace::InstructionTable& table) override;
  void on_occupancy(const threadtrace::Occupancy& record) override;
  void on_counters(const threadtrace::CounterSample& sample) override {
    counters_.push_back(sample);
  }
  void on_clock_pair(const threadtrace::ClockPair& pair) override { clock_pairs.push_back(pair); }
  void on_shader_data(const threadtrace::ShaderData& data, uint64_t offset) override;
  void on_neighbour_issue(const threadtrace::NeighbourIssue& issue) override {
    neighbours_.push_back(issue);
  }
  void on_event(const threadtrace::Event& event) override;
  void on_dispatch(const threadtrace::Dispatch& record) override { dispatches.push_back(record); }
  void finish(bool raw_markers);

  const uint64_t shader_engine;
  bool has_unplaced = false;
  std::map<int, std::map<int, std::vector<ViewerFile>>> wave_files;  // by SIMD and slot
  std::vector<ViewerFile> shader_data_files;
  std::vector<ViewerFile> neighbour_files;
  std::vector<threadtrace::Occupancy> occupancy;
  std::vector<threadtrace::ClockPair> clock_pairs;
  std::vector<threadtrace::Event> events;
  std::vector<threadtrace::Dispatch> dispatches;
  // For each wave state, when a wave entered it and when one left.
  struct StateChanges {
    std::vector<int64_t> entries;
    std::vector<int64_t> exits;
  };
  std::array<StateChanges, threadtrace::kStalledState + 1> state_changes;

 private:
  void write_counters();
  void write_shader_data();
  void write_neighbours();

  const DecodedDispatch& dispatch_;
  std::string folder_;
  std::vector<size_t> rows_;  // by InstructionId
  threadtrace::MarkerReader markers_;
  std::vector<threadtrace::CounterSample> counters_;
  std::vector<threadtrace::ShaderData> shader_data_;
  std::vector<threadtrace::NeighbourIssue> neighbours_;
};

}  // namespace waveprof::formats
