#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/entities.h"

namespace waveprof::model {

// How many records of one kind were dropped, damaged or inferred.
struct Loss {
  std::string name;
  uint64_t count;
};

// Everything that events refer to. It only grows, and holds a row before any event names it.
// Not thread-safe. Text stays where it is; references to rows last until the next add().
class Catalog {
 public:
  Catalog();
  Catalog(Catalog&&) noexcept;
  Catalog& operator=(Catalog&&) noexcept;
  ~Catalog();

  StringId intern(std::string_view text);
  std::string_view text(StringId id) const { return strings_[index_of(id)]; }

  // Returns the id of the row with this key, which takes over the nonzero fields of `row`.
  template <class Row>
  typename Row::Id add(const Row& row) {
    return typename Row::Id{add_row(Row::kTable, reinterpret_cast<const std::byte*>(&row))};
  }

  // Indexed by id, so the first row is the all-zero "none".
  template <class Row>
  std::span<const Row> table() const {
    const std::vector<std::byte>& bytes = rows_[index_of(Row::kTable)];
    return {reinterpret_cast<const Row*>(bytes.data()), bytes.size() / sizeof(Row)};
  }

  // Without the "none" row.
  template <class Row>
  std::span<const Row> all() const {
    return table<Row>().subspan(1);
  }

  // For a row that came from table() or all().
  template <class Row>
  typename Row::Id id_of(const Row& row) const {
    return static_cast<typename Row::Id>(&row - table<Row>().data());
  }

  std::string_view operator[](StringId id) const { return text(id); }
  const Process& operator[](ProcessId id) const { return table<Process>()[index_of(id)]; }
  const Thread& operator[](ThreadId id) const { return table<Thread>()[index_of(id)]; }
  const Device& operator[](DeviceId id) const { return table<Device>()[index_of(id)]; }
  const Stream& operator[](StreamId id) const { return table<Stream>()[index_of(id)]; }
  const Symbol& operator[](SymbolId id) const { return table<Symbol>()[index_of(id)]; }
  const Counter& operator[](CounterId id) const { return table<Counter>()[index_of(id)]; }
  const Series& operator[](SeriesId id) const { return table<Series>()[index_of(id)]; }
  const Frame& operator[](FrameId id) const { return table<Frame>()[index_of(id)]; }
  const Stack& operator[](StackId id) const { return table<Stack>()[index_of(id)]; }
  const Scope& operator[](ScopeId id) const { return table<Scope>()[index_of(id)]; }
  const CodeObject& operator[](CodeObjectId id) const { return table<CodeObject>()[index_of(id)]; }
  const Operation& operator[](OperationId id) const { return table<Operation>()[index_of(id)]; }
  const Instruction& operator[](InstructionId id) const {
    return table<Instruction>()[index_of(id)];
  }

  // The names from the outermost scope to this one.
  std::string path(ScopeId scope, std::string_view separator = "/") const;

  void count_loss(std::string_view name, uint64_t count = 1);
  const std::vector<Loss>& losses() const { return losses_; }
  // Something that a reader of the results should know. Repeats are kept once.
  void add_note(std::string_view note);
  const std::vector<std::string>& notes() const { return notes_; }

  // False when a process did not close its part, or an input was cut short.
  bool complete() const;
  void mark_incomplete() { cut_short_ = true; }

  // For code that is driven by the schema.
  uint32_t add_row(Table table, const std::byte* row);
  uint32_t row_count(Table table) const;  // with the "none" row
  const std::byte* row_bytes(Table table) const { return rows_[index_of(table)].data(); }

 private:
  struct Indexes;

  std::vector<std::string_view> strings_;
  std::vector<std::byte> rows_[kCatalogTableCount];
  std::unique_ptr<Indexes> indexes_;
  std::vector<Loss> losses_;
  std::vector<std::string> notes_;
  bool cut_short_ = false;
};

}  // namespace waveprof::model
