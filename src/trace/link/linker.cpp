#include "trace/link/linker.h"

#include <algorithm>
#include <optional>

#include "trace/link/attribution.h"
#include "trace/link/memory_order.h"
#include "trace/link/nesting.h"

namespace waveprof::trace {
namespace {

constexpr size_t kBatchRows = 2048;
constexpr std::string_view kEarlyWork = "gpu_work_before_its_launch";

// What is known and held of the rows between two Promise::kEnd.
struct Section {
  explicit Section(Catalog& catalog) : attribution(catalog) {}

  bool is_linked = false;
  bool states_ranges = false;
  bool is_nested = false;
  bool has_all_launches = false;
  bool has_all_spans = false;
  bool has_any_span = false;

  Attribution attribution;
  SpanNester nester;
  SpillVector<Kernel> kernels;
  SpillVector<Copy> copies;
  SpillVector<Allocation> allocations;
  SpillVector<MemoryEvent> memory_events;
  SpillVector<uint32_t> memory_order;
};

class Linker : public Sink {
 public:
  Linker(Catalog& catalog, Sink& next) : catalog_(catalog), next_(next), section_(catalog) {}

  bool wants(Table table) const override {
    return next_.wants(table) || (table == Table::kSpans && !section_->is_linked && wants_work());
  }

  void on_rows(Table table, const std::byte* rows, size_t count) override {
    const bool is_involved =
        (table >= Table::kSpans && table <= Table::kAllocations) || table == Table::kMemoryEvents;
    if (is_involved && !section_->is_linked) return Sink::on_rows(table, rows, count);
    if (next_.wants(table)) next_.on_rows(table, rows, count);
  }

  void on_spans(std::span<const Span> spans) override {
    if (section_->has_all_spans) promise(Promise::kEnd);
    Section& section = *section_;
    section.has_any_span = true;
    // A program without GPU work has nothing to link, however many ranges and calls it has.
    if (section.is_nested && section.has_all_launches && !section.attribution.has_launches()) {
      return pass_on(spans);
    }
    // Mostly all or none go on at once, and then they need no copy.
    const auto* first_held = spans.data();
    const Span* const end = spans.data() + spans.size();
    while (first_held != end && take(*first_held)) ++first_held;
    if (first_held == end) return pass_on(spans);
    passing_.assign(spans.data(), first_held);
    for (const Span& span : std::span(first_held + 1, end)) {
      if (take(span)) passing_.push_back(span);
    }
    pass_on<Span>(passing_);
  }

  void on_kernels(std::span<const Kernel> rows) override { take_work(rows, section_->kernels); }
  void on_copies(std::span<const Copy> rows) override { take_work(rows, section_->copies); }
  void on_allocations(std::span<const Allocation> rows) override {
    take_work(rows, section_->allocations);
  }

  void on_memory_events(std::span<const MemoryEvent> rows) override {
    if (section_->has_all_launches) return pass_on(rows);
    if (next_.wants(Table::kMemoryEvents)) section_->memory_events.append(rows.data(), rows.size());
  }

  void promise(Promise promise) override {
    switch (promise) {
      case Promise::kLinked:
        section_->is_linked = true;
        break;
      case Promise::kRangesStated:
        section_->states_ranges = true;
        break;
      case Promise::kNested:
        section_->is_nested = true;
        break;
      case Promise::kAllLaunches:
        end_launches();
        // A guess would need the spans that have no launch in them.
        if (section_->states_ranges) section_->attribution.end_launches();
        break;
      case Promise::kAllSpans:
        release();
        break;
      case Promise::kEnd:
        release();
        early_work_ += section_->attribution.early_work();
        section_.emplace(catalog_);
        next_.promise(Promise::kEnd);
        break;
    }
  }

  void finish() {
    promise(Promise::kEnd);
    // A file that waveprof converted has this count already.
    const uint64_t stated = count_of_early_work(catalog_);
    catalog_.count_loss(kEarlyWork, early_work_ - std::min(early_work_, stated));
  }

 private:
  bool wants_work() const {
    return next_.wants(Table::kKernels) || next_.wants(Table::kCopies) ||
           next_.wants(Table::kAllocations) || next_.wants(Table::kMemoryEvents);
  }

  void end_launches() {
    if (std::exchange(section_->has_all_launches, true)) return;
    section_->memory_order = order_of_time(section_->memory_events);
    section_->attribution.add_requests(section_->memory_events, section_->memory_order);
  }

  void pass_on_memory_events() {
    section_->attribution.label_requests();
    const SpillVector<MemoryEvent> events = std::exchange(section_->memory_events, {});
    Batcher batcher(next_);
    for (const uint32_t place : std::exchange(section_->memory_order, {})) {
      batcher.add(events[place]);
    }
    batcher.flush();
  }

  template <class Row>
  void pass_on(std::span<const Row> rows) {
    if (!rows.empty() && next_.wants(Row::kTable)) next_.deliver(rows);
  }

  // Returns whether the span goes on at once.
  bool take(const Span& span) {
    Section& section = *section_;
    if (span.correlation != 0) section.attribution.add_launch(span);
    if (is_api(span.domain) || (span.flags & Span::kMark) != 0) {
      return (span.flags & Span::kLaunchOnly) == 0;
    }
    if (section.is_nested || (span.flags & Span::kDetached) != 0) {
      section.attribution.add_range_or_call(span);
      return (span.flags & Span::kLaunchOnly) == 0;
    }
    section.nester.add(span);
    return false;
  }

  template <class Row>
  void take_work(std::span<const Row> rows, SpillVector<Row>& held) {
    if (!next_.wants(Row::kTable)) return;
    Section& section = *section_;
    const auto has_thread = [](const Row& row) { return is_set(row.thread); };
    if (section.has_all_spans && !section.has_any_span &&
        std::all_of(rows.begin(), rows.end(), has_thread)) {
      return pass_on(rows);
    }
    // A file that states the ranges of some work states them all.
    const auto has_range = [](const Row& row) { return is_set(row.range); };
    if (!section.states_ranges)
      section.states_ranges = std::any_of(rows.begin(), rows.end(), has_range);
    held.append(rows.data(), rows.size());
    if (section.has_all_spans) label_and_pass_on(held);
  }

  template <class Row>
  void label_and_pass_on(SpillVector<Row>& held) {
    for (std::span<Row> rest = held; !rest.empty();) {
      const std::span<Row> batch = rest.first(std::min(rest.size(), kBatchRows));
      for (Row& row : batch) section_->attribution.label(row, !section_->states_ranges);
      pass_on<Row>(batch);
      rest = rest.subspan(batch.size());
    }
    held.clear();
  }

  void release() {
    Section& section = *section_;
    if (std::exchange(section.has_all_spans, true)) return;
    end_launches();
    std::exchange(section.nester, {}).deliver([&](std::span<const Span> spans) {
      for (const Span& span : spans) section.attribution.add_range_or_call(span);
      pass_on(spans);
    });
    pass_on_memory_events();
    label_and_pass_on(section.kernels);
    label_and_pass_on(section.copies);
    label_and_pass_on(section.allocations);
  }

  Catalog& catalog_;
  Sink& next_;
  std::optional<Section> section_;
  std::vector<Span> passing_;
  uint64_t early_work_ = 0;
};

}  // namespace

void read_linked(Source& reader, Catalog& catalog, Sink& sink) {
  Linker linker(catalog, sink);
  reader.read(catalog, linker);
  linker.finish();
}

uint64_t count_of_early_work(const Catalog& catalog) {
  for (const Loss& loss : catalog.losses()) {
    if (loss.name == kEarlyWork) return loss.count;
  }
  return 0;
}

}  // namespace waveprof::trace
