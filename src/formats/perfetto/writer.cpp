#include "formats/perfetto/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/counter_tracks.h"
#include "formats/io/progress.h"
#include "formats/perfetto/packet_writer.h"

namespace waveprof::formats {
namespace {

using TrackId = PerfettoWriter::TrackId;

constexpr uint32_t kPidLimit = 1 << 22;  // Linux's

// What the processes of one file share.
struct Output {
  PerfettoWriter file;
  const TimelineOptions& options;
  Progress progress;
  size_t event_count = 0;
  uint64_t flows_used = 0;
  uint32_t last_made_up_id = kPidLimit;
  std::set<uint32_t> task_ids;
  std::set<StackId> stacks;
  std::set<FrameId> frames;

  // Perfetto knows a thread by its id alone, which processes of other hosts or runs may share.
  uint32_t claim_task_id(uint32_t wanted) {
    while (wanted == 0 || !task_ids.insert(wanted).second) wanted = ++last_made_up_id;
    return wanted;
  }
};

class ProcessWriter {
 public:
  ProcessWriter(Output& output, const ProcessTrace& trace, Time shift)
      : output_(output),
        file_(output.file),
        trace_(trace),
        catalog_(trace.catalog),
        shift_(shift),
        pid_(output.claim_task_id(trace.process().pid)),
        process_track_(file_.add_process(pid_, trace.title())) {}

  void write() {
    index_gpu_work();
    for (const Track& track : lay_out_tracks(trace_, output_.options)) write_track(track);
    for (const CounterTrack& track : counter_tracks(trace_)) write_counter(track);
    write_samples();
  }

 private:
  struct GpuWork {
    uint64_t correlation;
    Time start;
    uint64_t flow;
    auto operator<=>(const GpuWork&) const = default;
  };

  // Each kernel and copy has its own flow, since one graph launch starts many.
  void index_gpu_work() {
    first_flow_ = output_.flows_used + 1;
    const auto index = [&](const auto& rows) {
      for (const auto& row : rows)
        work_.push_back({row.correlation, row.start, ++output_.flows_used});
    };
    index(trace_.kernels);
    index(trace_.copies);
    std::sort(work_.begin(), work_.end());
    launched_.resize(work_.size());
  }

  void add_flows_from(const Span& span) {
    if (span.correlation == 0) return;
    auto work = std::lower_bound(work_.begin(), work_.end(), GpuWork{span.correlation, span.start});
    for (; work != work_.end() && work->correlation == span.correlation; ++work) {
      if (launched_[work->flow - first_flow_]) continue;
      launched_[work->flow - first_flow_] = true;
      flows_.push_back(work->flow);
    }
  }

  struct KnownThread {
    uint32_t tid = 0;
    TrackId track = 0;
  };

  const KnownThread& known_thread(ThreadId id) {
    KnownThread& known = threads_[id];
    if (known.track == 0) {
      const Thread& thread = catalog_[id];
      const bool is_main = thread.tid == trace_.process().pid;
      known.tid = is_main ? pid_ : output_.claim_task_id(thread.tid);
      known.track = file_.add_thread(pid_, known.tid, catalog_[thread.name]);
    }
    return known;
  }

  const std::string& title_of(DeviceId device) {
    std::string& title = device_titles_[device];
    if (title.empty()) title = device_title(trace_, device, output_.options.agent_index);
    return title;
  }

  void write_track(const Track& track) {
    const bool is_gpu = track.kind == Track::Kind::kGpu;
    const std::string name = is_gpu ? title_of(track.device) + " " + track.name : track.name;
    for (const Lane& lane : track.lanes) {
      const bool is_thread = track.kind == Track::Kind::kThread && &lane == track.lanes.data();
      const TrackId id =
          is_thread ? known_thread(track.thread).track : file_.add_track(process_track_, name);
      const auto leave = [&](const Slice& slice) {
        if (!is_mark(slice)) file_.end(id, slice.end + shift_);
      };
      walk_lane(lane, [&](const Slice& slice) { enter(id, slice); }, leave);
    }
  }

  bool is_mark(const Slice& slice) const {
    return slice.table == Table::kSpans && (trace_.spans[slice.row].flags & Span::kMark) != 0;
  }

  void enter(TrackId track, const Slice& slice) {
    arguments_.clear();
    flows_.clear();
    if (slice.table == Table::kSpans) describe(trace_.spans[slice.row]);
    if (slice.table == Table::kKernels) describe(trace_.kernels[slice.row], slice.row);
    if (slice.table == Table::kCopies) {
      describe(trace_.copies[slice.row], trace_.kernels.size() + slice.row);
    }
    if (slice.table == Table::kAllocations) describe(trace_.allocations[slice.row]);
    const PerfettoWriter::Event event{name_of(trace_, slice), category_of(trace_, slice),
                                      arguments_, flows_};
    if (is_mark(slice)) {
      file_.instant(track, slice.start + shift_, event);
    } else {
      file_.begin(track, slice.start + shift_, event);
    }
    output_.progress.tick_of(output_.event_count);
  }

  void show(std::string_view name, uint64_t value) {
    if (value != 0) arguments_.push_back({name, value});
  }

  void show(std::string_view name, std::string_view text) {
    if (!text.empty()) arguments_.push_back({name, text});
  }

  void describe(const Span& span) {
    show("corr_id", span.correlation);
    show("value", span.value);
    show("arguments", catalog_[span.details]);
    show("called from", catalog_[span.site]);
    if ((span.flags & Span::kUnfinished) != 0) show("state", "never closed");
    add_flows_from(span);
  }

  void describe_gpu_work(const auto& row, size_t work) {
    show("corr_id", row.correlation);
    show("tid", catalog_[row.thread].tid);
    show("queue", row.queue);
    show("graph", row.graph);
    show("range", catalog_[catalog_[row.range].name]);
    show("caller", catalog_[catalog_[row.caller].name]);
    if (launched_[work]) flows_.push_back(first_flow_ + work);
  }

  void describe(const Kernel& kernel, size_t work) {
    describe_gpu_work(kernel, work);
    const Extent& workgroup = kernel.workgroup;
    show("dispatch_id", kernel.dispatch);
    show("grid_size", kernel.grid_x * kernel.grid_y * kernel.grid_z);
    show("workgroup_size", uint64_t{workgroup.x} * workgroup.y * workgroup.z);
    show("LDS_Block_Size", kernel.shared_bytes);
    show("Scratch_Size", kernel.private_bytes);
    show("VGPR_Count", catalog_[kernel.symbol].vector_registers);
    if (trace_.counter_values.empty()) return;
    trace_.for_each_total(kernel, [&](CounterId counter, double total) {
      arguments_.push_back({catalog_[catalog_[counter].name], total});
    });
  }

  void describe(const Copy& copy, size_t work) {
    describe_gpu_work(copy, work);
    show("copy_bytes", copy.bytes);
  }

  void describe(const Allocation& allocation) {
    show("corr_id", allocation.correlation);
    show("allocation_size", allocation.bytes);
    show("address", allocation.address);
  }

  void write_counter(const CounterTrack& track) {
    const std::string name =
        is_set(track.device) ? title_of(track.device) + " " + track.name : track.name;
    const TrackId parent = is_set(track.thread) ? known_thread(track.thread).track : process_track_;
    const TrackId id = file_.add_counter(parent, name, track.unit);
    for (const auto& [time, value] : track.points) file_.count(id, time + shift_, value);
  }

  void write_samples() {
    const StringId shown = shown_sample_event(trace_);
    for (const Sample& sample : trace_.samples) {
      if (sample.event == shown) write_sample(sample);
    }
  }

  void write_sample(const Sample& sample) {
    const uint32_t tid = known_thread(sample.thread).tid;
    if (is_set(sample.stack) && output_.stacks.insert(sample.stack).second) add_stack(sample.stack);
    // Perfetto's samples have no weight.
    for (uint32_t i = 0; i < std::max(sample.count, 1U); ++i) {
      file_.sample(pid_, tid, sample.time + shift_, index_of(sample.stack));
    }
    output_.progress.tick_of(output_.event_count);
  }

  void add_stack(StackId stack) {
    std::vector<uint64_t> frames;
    for (StackId at = stack; is_set(at); at = catalog_[at].parent) {
      const FrameId id = catalog_[at].frame;
      frames.push_back(index_of(id) + 1);
      if (!output_.frames.insert(id).second) continue;
      file_.add_frame(frames.back(), catalog_[catalog_[id].function],
                      catalog_[catalog_[id].module]);
    }
    std::reverse(frames.begin(), frames.end());
    file_.add_stack(index_of(stack), frames);
  }

  Output& output_;
  PerfettoWriter& file_;
  const ProcessTrace& trace_;
  const Catalog& catalog_;
  Time shift_;
  uint32_t pid_;
  TrackId process_track_;
  std::map<ThreadId, KnownThread> threads_;
  std::map<DeviceId, std::string> device_titles_;
  SpillVector<GpuWork> work_;
  uint64_t first_flow_ = 0;
  std::vector<bool> launched_;  // whether a flow to each kernel, then each copy, has been started
  std::vector<PerfettoWriter::Argument> arguments_;
  std::vector<uint64_t> flows_;
};

}  // namespace

StringId shown_sample_event(const ProcessTrace& trace) {
  const auto order = [&](StringId event) {
    return std::pair(trace.catalog[event] != "wall", trace.catalog[event]);
  };
  StringId shown = trace.samples.empty() ? StringId{} : trace.samples[0].event;
  for (const Sample& sample : trace.samples) {
    if (sample.event != shown && order(sample.event) < order(shown)) shown = sample.event;
  }
  return shown;
}

void write_perfetto(std::span<const ProcessTrace> traces, const std::string& path,
                    const TimelineOptions& options) {
  Output output{PerfettoWriter(path), options, Progress("writing " + path)};
  for (const ProcessTrace& trace : traces) output.event_count += trace.event_count();
  const std::vector<Time> shifts = clock_shifts(traces);
  for (size_t i = 0; i < traces.size(); ++i) ProcessWriter(output, traces[i], shifts[i]).write();
  output.file.commit();
}

}  // namespace waveprof::formats
