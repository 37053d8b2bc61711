// One process of a trace as rocpd sees it: the lists behind its tables, and the ids that tie them.
// Each list is made when it is first asked for, so a query pays only for the tables that it uses.
// A list whose rows bring their own ids is in the order of those.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/spill_vector.h"
#include "formats/amd/code_numbers.h"

namespace waveprof::formats {

class ProcessRows {
 public:
  // What spans, GPU work, allocations and readings have in common: a row of rocpd_event.
  struct Event {
    std::string_view category;
    uint64_t correlation;
    uint64_t parent_correlation;
    StringId message;  // a range's name
    bool is_range;
  };

  // A row of waveprof_event. Most events need none.
  struct Extras {
    ScopeId range;
    ScopeId caller;
    uint64_t graph;
    uint64_t graph_node;
    uint64_t value;
    uint32_t flags;
    uint32_t depth;
    MemoryKind source_memory;
    MemoryKind destination_memory;
    OperationId operation;
    OperatorMarks marks;

    bool operator==(const Extras&) const = default;
  };

  // A mark, or a reading of a series, which is how rocprof-sys stores those.
  struct Instant {
    Time time;
    uint32_t event;
    uint32_t track;
  };

  struct Track {
    ThreadId thread;
    StringId name;
  };

  struct Argument {
    uint32_t event;
    uint32_t position;
    StringId name;  // these two are of kept()
    StringId value;
  };

  // A counter or a series.
  struct Quantity {
    uint64_t id;
    Counter counter;
    bool is_series;
  };

  struct Reading {
    uint32_t event;
    uint32_t quantity;
    double value;
  };

  template <class Value>
  using Numbered = std::vector<std::pair<int64_t, Value>>;

  // Losses belong to the whole trace, so only one of its processes is `with_losses`.
  ProcessRows(const ProcessTrace& trace, std::string guid, bool with_losses);

  const ProcessTrace& trace;
  const Catalog& catalog;
  const std::string guid;
  const std::string suffix;  // of its tables' names
  const uint64_t node;
  const Agents agents;
  const CodeNumbers code;

  // Events are numbered from 1: spans, kernels, copies, allocations, and then points of series.
  size_t event_count() const { return first_point_ + trace.series_points.size() - 1; }
  uint32_t event_id(const Span& row) const { return 1 + (&row - trace.spans.data()); }
  uint32_t event_id(const Kernel& row) const {
    return first_kernel_ + (&row - trace.kernels.data());
  }
  uint32_t event_id(const Copy& row) const { return first_copy_ + (&row - trace.copies.data()); }
  uint32_t event_id(const Allocation& row) const {
    return first_allocation_ + (&row - trace.allocations.data());
  }
  Event event(size_t id) const;
  Extras extras(size_t event_id) const;

  uint64_t string_id(std::string_view text);  // of one that an event uses
  std::optional<uint64_t> agent_id(DeviceId device) const;
  std::string_view message_json(StringId message);

  // For text that is made for a cell. It lasts as long as this object.
  std::string_view keep(std::string_view text) { return kept_[kept_.intern(text)]; }
  std::string_view kept(StringId text) const { return kept_[text]; }

  const std::vector<std::pair<std::string_view, std::string_view>>& metadata();
  const std::vector<std::string_view>& strings();
  const std::vector<ThreadId>& threads();
  const Numbered<std::string_view>& queues();
  const Numbered<std::string_view>& streams();
  const std::vector<Quantity>& quantities();
  const Numbered<CodeObject>& code_objects();
  const Numbered<CodeNumbers::Entry>& symbols();
  const std::vector<ScopeId>& scopes();
  const std::vector<OperationId>& operations();
  const std::vector<StackId>& stacks();
  const std::vector<Track>& tracks();
  const SpillVector<Instant>& instants();
  const SpillVector<const Span*>& regions();
  const SpillVector<Argument>& arguments();
  const SpillVector<Reading>& readings();
  const SpillVector<uint32_t>& events_with_extras();

 private:
  uint32_t quantity_id(SeriesId series) const;
  void number_strings();
  void list_instants();

  bool with_losses_;
  size_t first_kernel_ = 1 + trace.spans.size();
  size_t first_copy_ = first_kernel_ + trace.kernels.size();
  size_t first_allocation_ = first_copy_ + trace.copies.size();
  size_t first_point_ = first_allocation_ + trace.allocations.size();
  Catalog kept_;
  std::unordered_map<StringId, std::string_view> messages_;
  std::unordered_map<std::string_view, uint64_t> string_ids_;
  std::vector<std::string_view> strings_;
  std::vector<Track> tracks_;

  std::optional<std::vector<std::pair<std::string_view, std::string_view>>> metadata_;
  std::optional<std::vector<ThreadId>> threads_;
  std::optional<Numbered<std::string_view>> queues_;
  std::optional<Numbered<std::string_view>> streams_;
  std::optional<std::vector<Quantity>> quantities_;
  std::optional<Numbered<CodeObject>> code_objects_;
  std::optional<Numbered<CodeNumbers::Entry>> symbols_;
  std::optional<std::vector<ScopeId>> scopes_;
  std::optional<std::vector<OperationId>> operations_;
  std::optional<std::vector<StackId>> stacks_;
  std::optional<SpillVector<Instant>> instants_;
  std::optional<SpillVector<const Span*>> regions_;
  std::optional<SpillVector<Argument>> arguments_;
  std::optional<SpillVector<Reading>> readings_;
  std::optional<SpillVector<uint32_t>> events_with_extras_;
};

// A guid for each process, which is its own unless one before it has that.
std::vector<std::string> distinct_guids(std::span<const ProcessTrace> traces);

}  // namespace waveprof::formats
