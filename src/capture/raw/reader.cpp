#include "capture/raw/reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/job.h"
#include "base/kernel_name.h"
#include "capture/clock.h"
#include "capture/part_name.h"
#include "capture/raw/detached_ranges.h"
#include "capture/raw/span_stack.h"
#include "capture/raw/stack_samples.h"

namespace waveprof::capture {
namespace {

using model::index_of;
using model::Promise;
using model::Table;

const model::TableSchema* schema_of(const Record& record) {
  return model::find_schema(Table{index_of(record.type())});
}

bool is_span(const Record& record) {
  return index_of(record.type()) == index_of(Table::kSpans);
}

bool is_memory_event(const Record& record) {
  return index_of(record.type()) == index_of(Table::kMemoryEvents);
}

// Walks the part three times, to give the linker its rows in the order in which it has to hold the
// least: launches, then the spans around them, then GPU work. The later passes take only the chunks
// that concern them.
class RawReader {
 public:
  RawReader(const std::string& stem, Symbolizer& symbolizer, model::Catalog& catalog,
            model::Sink& sink, int64_t shift, model::Time since = 0)
      : stem_(stem),
        since_(since),
        part_(stem, catalog),
        header_(part_.header()),
        catalog_(catalog),
        sink_(sink),
        symbolizer_(symbolizer),
        context_(part_, catalog, sink, shift),
        detached_(context_),
        samples_(context_, symbolizer) {}

  void read() {
    read_strings();
    const bool has_one_process = (header_.flags & PartHeader::kFromOutside) == 0;
    if (has_one_process) {
      add_process();
      name_threads();
    }
    walk_records(part_.definitions(), [&](const Record& record) { read_definition(record); });
    count_losses();

    sink_.promise(Promise::kNested);
    sink_.promise(Promise::kRangesStated);
    part_.for_each_chunk([&](const Chunk& chunk) { survey(chunk); });
    context_.events.promise(Promise::kAllLaunches);
    part_.for_each_chunk([&](const Chunk& chunk) { read_spans(chunk); });
    finish_spans();
    context_.events.promise(Promise::kAllSpans);
    part_.for_each_chunk([&](const Chunk& chunk) { read_rows(chunk); });

    process_.end = context_.latest() + 1;
    if (has_one_process) catalog_.add(process_);
    context_.events.flush();
  }

 private:
  void read_strings() {
    walk_records(part_.definitions(), [&](const Record& record) {
      if (record.type() != RecordType::kString) return;
      context_.ids.set(Table::kStrings, record.header.argument,
                       index_of(catalog_.intern(record.bytes())));
    });
  }

  void add_process() {
    const std::string_view host = catalog_[context_.ids.string(index_of(header_.host))];
    process_ = process_key(catalog_, header_.launch, host, header_.pid, header_.pass);
    process_.parent_pid = header_.parent_pid;
    process_.command = context_.ids.string(index_of(header_.command));
    process_.start = context_.time_of_nanoseconds(header_.opened.nanoseconds);
    process_.end = context_.time_of_nanoseconds(header_.closed.nanoseconds);
    process_.realtime_offset = header_.realtime_offset - static_cast<model::Time>(context_.shift);
    if (header_.rank >= 0) {
      process_.rank = header_.rank;
      process_.flags |= model::Process::kRanked;
    }
    describe_ending(host);
    context_.process = catalog_.add(process_);
  }

  void describe_ending(std::string_view host) {
    const auto has = [this](uint32_t flags) { return (header_.flags & flags) != 0; };
    const bool has_ended =
        has(PartHeader::kClosed | PartHeader::kSeenToEnd | PartHeader::kCalledExec) ||
        has_successor(stem_);
    const char* cause = nullptr;
    if (!has_ended && since_ != 0) {
      context_.time_of_nanoseconds(nanoseconds());  // it lives on, though it may write nothing
    } else if (!has_ended) {
      const bool is_gone = host == host_name() && !exists(fmt::format("/proc/{}", header_.pid));
      cause = is_gone ? "ended unseen, without closing its part" : "still runs, or ended unseen";
    } else if (has(PartHeader::kKilled)) {
      cause = "was ended by a signal";
    } else if (has(PartHeader::kBuffersRecords)) {
      cause = "ended before its last buffered records were written";
    }
    if (cause == nullptr) return;
    process_.flags |= model::Process::kUnclosed;
    catalog_.add_note(fmt::format("`{}` {}", catalog_[process_.command].substr(0, 80), cause));
  }

  model::ThreadId add_sampled_thread(const SampledThread& thread) {
    const auto [known, is_new] = sampled_processes_.try_emplace(thread.pid);
    if (is_new) {
      const std::string_view host = catalog_[context_.ids.string(index_of(header_.host))];
      known->second =
          catalog_.add(process_key(catalog_, header_.launch, host, thread.pid, header_.pass));
    }
    return catalog_.add(
        model::Thread{known->second, thread.tid, context_.ids.string(index_of(thread.name))});
  }

  void add_standstill(const Record& record, model::ThreadId thread) {
    const auto [pid, tid] = record.as<StandstillHeader>();
    samples_.add_standstill(record, thread,
                            tid != 0 ? add_sampled_thread({pid, tid}) : model::ThreadId{});
  }

  // Before the definitions, so that a name which the program gave wins.
  void name_threads() {
    for (const Chunk& chunk : part_.chunks()) {
      const char* name = chunk.header.thread_name;
      const model::StringId id =
          catalog_.intern({name, strnlen(name, sizeof chunk.header.thread_name)});
      catalog_.add(model::Thread{context_.process, chunk.header.tid, id});
    }
  }

  void read_definition(const Record& record) {
    if (record.type() == RecordType::kString) return;
    if (record.type() == RecordType::kModule) return samples_.add_module(record);
    if (record.type() == RecordType::kGeneratedCode) return samples_.add_generated_code(record);
    if (record.type() == RecordType::kNote) {
      return catalog_.add_note(catalog_[context_.ids.string(record.header.argument)]);
    }
    const model::TableSchema* schema = schema_of(record);
    if (schema == nullptr || !schema->in_catalog()) return catalog_.count_loss("unknown_records");
    std::vector<std::byte> row(schema->row_bytes);
    context_.load_row(record, *schema, row.data(), {});
    if (schema->table == Table::kSymbols) complete(*reinterpret_cast<model::Symbol*>(row.data()));
    if (schema->table == Table::kInstructions)
      complete(*reinterpret_cast<model::Instruction*>(row.data()));
    context_.ids.set(schema->table, record.header.argument,
                     catalog_.add_row(schema->table, row.data()));
  }

  void complete(model::Symbol& symbol) {
    if (model::is_set(symbol.name)) return;
    symbol.name = catalog_.intern(readable_kernel_name(catalog_[symbol.mangled_name]));
  }

  void complete(model::Instruction& instruction) {
    const std::string_view saved_as = catalog_[catalog_[instruction.code_object].saved_as];
    if (model::is_set(instruction.text) || saved_as.empty()) return;
    symbolizer_.describe(join_path(parent_folder(stem_), file_name(saved_as)), instruction,
                         catalog_);
  }

  void count_losses() {
    catalog_.count_loss("dropped_records", header_.dropped_records);
    for (const LossCounter& counter : header_.losses) {
      if (counter.count > 0)
        catalog_.count_loss(catalog_[context_.ids.string(counter.name)], counter.count);
    }
    std::map<uint32_t, uint32_t> next_sequence;
    uint64_t missing = 0;
    for (const Chunk& chunk : part_.chunks()) {
      uint32_t& next = next_sequence[chunk.header.stream];
      if (chunk.header.sequence > next) missing += chunk.header.sequence - next;
      next = chunk.header.sequence + 1;
    }
    const bool is_ring = (header_.flags & PartHeader::kRing) != 0;
    // The log is in the order of writing, so what is gone was written before its first chunk.
    if (is_ring && since_ != 0 && missing > 0 &&
        part_.chunks()[0].header.opened.nanoseconds < since_) {
      return;
    }
    catalog_.count_loss(is_ring ? "chunks_discarded_by_ring" : "missing_chunks", missing);
    if (missing > 0 && !is_ring) catalog_.mark_incomplete();
  }

  void survey(const Chunk& chunk) {
    bool has_spans = false;
    bool has_rows = false;
    model::ThreadId sampled{};
    const auto on_record = [&](const Record& record) {
      switch (record.type()) {
        case RecordType::kWideEnter:
        case RecordType::kWideLeave:
        case RecordType::kSpanFacts:
        case RecordType::kLeaveOutOfTurn:
          has_spans = true;
          return;
        case RecordType::kRangeStart:
        case RecordType::kRangeStop:
          return detached_.add(record, chunk.header.tid);
        case RecordType::kSampledThread:
          sampled = add_sampled_thread(record.as<SampledThread>());
          return;
        case RecordType::kStackSample:
          context_.time_of_ticks(record.as<StackSample>().ticks);
          if (!model::is_set(sampled)) sampled = context_.thread(chunk.header.tid);
          if (sink_.wants(Table::kSamples)) samples_.add_sample(record, sampled);
          return;
        case RecordType::kWaitSample:
          if (sink_.wants(Table::kOffCpu)) samples_.add_wait(record, sampled);
          return;
        case RecordType::kMemoryCallers:
          if (!sink_.wants(Table::kMemoryEvents)) return;
          callers_[chunk.header.stream] = samples_.stack_of(record, 0, chunk.header.opened.ticks);
          return;
        case RecordType::kStandstill:
          if (sink_.wants(Table::kStandstills)) add_standstill(record, sampled);
          return;
        default:
          if (is_memory_event(record)) return read_memory_event(record, chunk);
          if (!is_span(record)) {
            has_rows = true;
            return;
          }
          read_row(record, *schema_of(record), context_.thread(chunk.header.tid));
      }
    };
    const size_t whole = walk_words(chunk.words, [&](uint64_t) { has_spans = true; }, on_record);
    if (whole < chunk.words.size()) {
      catalog_.count_loss("damaged_blocks");
      catalog_.mark_incomplete();
    }
    if (has_spans) stacks_.try_emplace(chunk.header.stream, nullptr);
    if (has_rows) chunks_with_rows_.insert(&chunk);
  }

  void read_memory_event(const Record& record, const Chunk& chunk) {
    model::MemoryEvent event;
    context_.load_row(record, *schema_of(record), reinterpret_cast<std::byte*>(&event),
                      context_.thread(chunk.header.tid));
    if (const auto callers = callers_.extract(chunk.header.stream)) event.stack = callers.mapped();
    context_.events.add(event);
  }

  void read_spans(const Chunk& chunk) {
    const auto entry = stacks_.find(chunk.header.stream);
    if (entry == stacks_.end()) return;
    if (entry->second == nullptr)
      entry->second = std::make_unique<SpanStack>(context_, chunk.header);
    SpanStack& stack = *entry->second;
    stack.begin_chunk(chunk);
    const auto on_record = [&](const Record& record) {
      if (record.type() == RecordType::kWideEnter)
        stack.enter(record.header.argument, record.as<uint64_t>());
      if (record.type() == RecordType::kWideLeave)
        stack.leave_to(record.header.argument, record.as<uint64_t>());
      if (record.type() == RecordType::kLeaveOutOfTurn)
        stack.leave_out_of_turn(record.header.argument, record.as<uint64_t>());
      if (record.type() == RecordType::kSpanFacts)
        stack.add_facts(record.as<SpanFacts>(), record.header.argument);
    };
    walk_words(chunk.words, [&](uint64_t word) { stack.on_timed_word(word); }, on_record);
  }

  void finish_spans() {
    // The last launch may be the last thing known, and is still inside what was open then.
    const model::Time end = context_.latest() + 1;
    const bool closed = (process_.flags & model::Process::kUnclosed) == 0;
    for (auto& [stream, stack] : stacks_) stack->finish(end, closed);
    detached_.finish(end);
  }

  void read_rows(const Chunk& chunk) {
    if (!chunks_with_rows_.contains(&chunk)) return;
    const model::ThreadId writer = context_.thread(chunk.header.tid);
    walk_records(chunk.words, [&](const Record& record) {
      const bool is_read_already =
          (record.type() >= RecordType::kWideEnter && record.type() <= RecordType::kStackSample) ||
          record.type() == RecordType::kSpanFacts || record.type() == RecordType::kLeaveOutOfTurn;
      if (is_read_already || is_span(record)) return;
      if (is_memory_event(record) || record.type() == RecordType::kMemoryCallers) return;
      const model::TableSchema* schema = schema_of(record);
      if (schema == nullptr || schema->in_catalog()) return catalog_.count_loss("unknown_records");
      read_row(record, *schema, writer);
    });
  }

  void read_row(const Record& record, const model::TableSchema& schema, model::ThreadId writer) {
    // GPU work is written by the collector's thread. The linker finds the one that launched it.
    const bool is_gpu_work = schema.table >= Table::kKernels && schema.table <= Table::kAllocations;
    std::byte* row = context_.events.next_row(schema.table, schema.row_bytes);
    context_.load_row(record, schema, row, is_gpu_work ? model::ThreadId{} : writer);
    if (schema.table == Table::kKernels) {
      auto& kernel = *reinterpret_cast<model::Kernel*>(row);
      if (!model::is_set(kernel.name)) kernel.name = catalog_[kernel.symbol].name;
      tie_to_process(kernel);
    } else if (schema.table == Table::kCopies) {
      tie_to_process(*reinterpret_cast<model::Copy*>(row));
    } else if (schema.table == Table::kAllocations) {
      tie_to_process(*reinterpret_cast<model::Allocation*>(row));
    }
  }

  // A row's process is that of its thread or its device, and host memory has no device.
  void tie_to_process(auto& work) {
    if (!model::is_set(work.thread) && !model::is_set(work.device))
      work.thread = context_.thread(0);
  }

  const std::string& stem_;
  model::Time since_;  // 0 if all of it is wanted
  RawPart part_;
  const PartHeader& header_;
  model::Catalog& catalog_;
  model::Sink& sink_;
  Symbolizer& symbolizer_;
  RawContext context_;
  DetachedRanges detached_;
  StackSamples samples_;
  model::Process process_{};
  std::map<uint32_t, model::ProcessId> sampled_processes_;  // by pid
  std::map<uint32_t, std::unique_ptr<SpanStack>> stacks_;   // by stream
  std::map<uint32_t, model::StackId> callers_;              // of the next memory event, by stream
  std::set<const Chunk*> chunks_with_rows_;
};

}  // namespace

void read_raw_part(const std::string& stem, Symbolizer& symbolizer, model::Catalog& catalog,
                   model::Sink& sink, int64_t shift) {
  RawReader(stem, symbolizer, catalog, sink, shift).read();
}

void read_raw_part_since(const std::string& stem, Symbolizer& symbolizer, model::Catalog& catalog,
                         model::Sink& sink, model::Time since) {
  RawReader(stem, symbolizer, catalog, sink, 0, since).read();
}

model::Process process_key(model::Catalog& catalog, uint64_t launch, std::string_view host,
                           uint32_t pid, uint32_t pass) {
  // FNV-1a, because the result is stored and must not depend on the standard library.
  uint32_t host_hash = 0x811c9dc5;
  for (const unsigned char letter : host) host_hash = (host_hash ^ letter) * 0x01000193;
  const std::string guid = fmt::format("{:08x}-{:04x}-8{:03x}-8000-{:012x}", host_hash,
                                       pid >> 12 & 0xffff, pid & 0xfff, launch & 0xffff'ffff'ffff);
  return {.host = catalog.intern(host), .guid = catalog.intern(guid), .pid = pid, .pass = pass};
}

}  // namespace waveprof::capture
