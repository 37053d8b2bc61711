// Hands a stream's records to a C callback, in batches.
#pragma once

#include <bitset>
#include <vector>

#include "rocprof_trace_decoder/rocprof_trace_decoder.h"
#include "threadtrace/decoder.h"
#include "threadtrace/markers.h"

namespace waveprof::threadtrace::abi {

using Status = rocprofiler_thread_trace_decoder_status_t;
using RecordType = rocprofiler_thread_trace_decoder_record_type_t;

// Thrown to leave a call of the C interface with this status.
struct Stop {
  Status status;
};

struct Filter {
  using Types = std::bitset<ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST>;

  Types wanted = Types().set().reset(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_MARKER);
  Types immediate;
};

struct Receiver {
  rocprof_trace_decoder_trace_callback_t callback;
  void* userdata;
  Filter filter;

  void send(RecordType type, void* records, uint64_t count) const;
};

class Delivery : public Listener {
 public:
  Delivery(const Receiver& receiver, MarkerReader::FindFuncmap find_funcmap);

  void on_wave(const Wave& wave, const InstructionTable& table) override;
  void on_occupancy(const Occupancy& record) override;
  void on_counters(const CounterSample& sample) override;
  void on_clock_pair(const ClockPair& pair) override;
  void on_shader_data(const ShaderData& data, uint64_t offset) override;
  void on_neighbour_issue(const NeighbourIssue& issue) override;
  void on_event(const Event& event) override;
  void on_dispatch(const Dispatch& dispatch) override;
  void finish(const StreamSummary& summary);

 private:
  template <class Record>
  struct Batch {
    RecordType type;
    std::vector<Record> records;
  };

  template <class Record>
  void add(Batch<Record>& batch, const Record& record);
  template <class Record>
  void flush(Batch<Record>& batch);
  void send_markers(const Markers& markers);

  const Receiver& receiver_;
  bool wants_markers_;
  MarkerReader markers_;
  Batch<Occupancy> occupancy_{ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY};
  Batch<CounterSample> counters_{ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT};
  Batch<ClockPair> clock_pairs_{ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME};
  Batch<ShaderData> shader_data_{ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA};
  Batch<NeighbourIssue> neighbours_{ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD};
  std::vector<rocprofiler_thread_trace_decoder_inst_t> instructions_;
};

}  // namespace waveprof::threadtrace::abi
