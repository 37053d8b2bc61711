// What the timeline says of an event, apart from its times. A run repeats itself, so a million
// events have only a few thousand kinds, and those share their facts.
#pragma once

#include <string>
#include <vector>

#include "analysis/operators/labels.h"
#include "base/flat_index.h"
#include "model/events.h"

namespace waveprof::analysis {

enum class EventCategory : uint32_t {
  kKernel,
  kCopy,
  kRange,
  kCall,
  kOperator,
  kApi,
  kSample,
  kOffCpu,
};

struct EventFact {
  std::string label;  // without one, the fact is not shown, and only ties the event to its subject
  std::string text;
  std::string subject;  // what it leads to, if anything; see subjects.h
};
using EventFacts = std::vector<EventFact>;

struct EventKind {
  EventCategory category{};
  model::StringId name{};
  // Places in EventDescriptions.
  uint32_t shape = 0;
  uint32_t origin = 0;
  // Of a CPU sample.
  model::StackId stack{};
  uint32_t samples = 0;
};

// The first shape and the first origin are empty.
struct EventDescriptions {
  std::vector<EventKind> kinds;
  std::vector<EventFacts> shapes{1};   // a launch's sizes, or a copy's
  std::vector<EventFacts> origins{1};  // the place in the program that the event comes from
  bool lacks_facts = false;            // there were too many different ones
};

// Gives each event the number of its kind.
class EventKinds {
 public:
  explicit EventKinds(model::Catalog& catalog) : catalog_(catalog), labels_(catalog) {}

  uint32_t of(const model::Kernel& kernel);
  uint32_t of(const model::Copy& copy);
  uint32_t of(const model::Span& span) {
    if (span.domain == model::Domain::kOperator) return of_operator(span);
    uint32_t& known = model::at_id(model::at_id(of_span_name_, span.domain), span.name);
    if (known == 0) known = of_name(span) + 1;
    return known - 1;
  }
  uint32_t of(const model::Sample& sample);
  uint32_t of(const model::OffCpu& wait);

  EventDescriptions finish() { return std::move(result_); }

 private:
  // Whatever tells one kind, shape or origin from the others.
  struct Key {
    std::array<uint64_t, 7> words;

    bool operator==(const Key& other) const;
  };
  struct HashOfKey {
    size_t operator()(const Key& key) const;
  };
  using Index = FlatIndex<Key, HashOfKey>;

  struct LastKernel {
    model::Kernel row{};
    uint32_t kind = 0;
  };

  uint32_t of_operator(const model::Span& span);
  uint32_t of_name(const model::Span& span);
  uint32_t number(const EventKind& kind);
  uint32_t place_in(std::vector<EventFacts>& list, Index& index, const Key& key,
                    const auto& describe);
  uint32_t origin_of(LabelId id);
  uint32_t origin_of(model::StackId stack);

  model::Catalog& catalog_;
  Labels labels_;
  EventDescriptions result_;
  Index kinds_;
  Index shapes_;
  Index origins_;
  // Short cuts for the commonest cases. They hold the result plus 1.
  std::vector<uint32_t> origin_of_label_;
  std::vector<uint32_t> origin_of_stack_;
  std::vector<std::vector<uint32_t>> of_span_name_;  // by domain and name
  std::vector<LastKernel> last_of_label_;
};

}  // namespace waveprof::analysis
