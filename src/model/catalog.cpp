#include "model/catalog.h"

#include <algorithm>
#include <cstring>
#include <memory_resource>

#include "base/secrets.h"
#include "model/schema.h"

namespace waveprof::model {
namespace {

// Finds a row's id by its key. It stores no keys, since the tables hold them already.
class KeyIndex {
 public:
  // The id stored for `key`, to be set by the caller if it is 0.
  uint32_t& find(std::string_view key, const auto& key_of_id) {
    if (used_ * 2 >= slots_.size()) grow();
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>{}(key));
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.id == 0) {
        ++used_;
        slot.hash = hash;
        return slot.id;
      }
      if (slot.hash == hash && key_of_id(slot.id) == key) return slot.id;
    }
  }

 private:
  struct Slot {
    uint32_t hash;
    uint32_t id;
  };

  void grow() {
    std::vector<Slot> larger(std::max<size_t>(16, slots_.size() * 2));
    for (const Slot& slot : slots_) {
      if (slot.id == 0) continue;
      size_t at = slot.hash;
      while (larger[at & (larger.size() - 1)].id != 0) ++at;
      larger[at & (larger.size() - 1)] = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

void take_nonzero_fields(const TableSchema& schema, const std::byte* from, std::byte* into) {
  for (const Column& column : schema.columns) {
    if (const uint64_t value = column.load(from)) column.store(into, value);
  }
}

// A process that called exec has a part for each program; together they make one life.
void merge_process(const Process& earlier, Process& merged) {
  if (earlier.start > merged.start) merged.command = earlier.command;
  if (earlier.start != 0) merged.start = std::min(merged.start, earlier.start);
  merged.end = std::max(merged.end, earlier.end);
  merged.flags |= earlier.flags;
}

}  // namespace

struct Catalog::Indexes {
  std::pmr::monotonic_buffer_resource text;
  KeyIndex of_table[kCatalogTableCount];
};

Catalog::Catalog() : strings_{""}, indexes_(std::make_unique<Indexes>()) {
  for (const TableSchema& schema : schemas()) {
    if (schema.in_catalog()) rows_[index_of(schema.table)].resize(schema.row_bytes);
  }
}

Catalog::Catalog(Catalog&&) noexcept = default;
Catalog& Catalog::operator=(Catalog&&) noexcept = default;
Catalog::~Catalog() = default;

StringId Catalog::intern(std::string_view text) {
  if (text.empty()) return {};
  KeyIndex& index = indexes_->of_table[index_of(Table::kStrings)];
  uint32_t& id = index.find(text, [this](uint32_t known) { return strings_[known]; });
  if (id == 0) {
    // Terminated, so that C libraries can take it.
    auto* stored = static_cast<char*>(indexes_->text.allocate(text.size() + 1, 1));
    *std::copy(text.begin(), text.end(), stored) = '\0';
    id = strings_.size();
    strings_.emplace_back(stored, text.size());
  }
  return StringId{id};
}

uint32_t Catalog::add_row(Table table, const std::byte* row) {
  // Older captures and other tools' files hold command lines as they were typed.
  Process masked{};
  if (table == Table::kProcesses) {
    std::memcpy(&masked, row, sizeof masked);
    masked.command = intern(without_secrets(text(masked.command)));
    row = reinterpret_cast<const std::byte*>(&masked);
  }
  const TableSchema& schema = *find_schema(table);
  std::vector<std::byte>& rows = rows_[index_of(table)];
  const auto key_of = [&](const std::byte* bytes) {
    return std::string_view(reinterpret_cast<const char*>(bytes), schema.key_bytes);
  };
  const auto row_at = [&](size_t id) { return &rows[id * schema.row_bytes]; };
  KeyIndex& index = indexes_->of_table[index_of(table)];
  uint32_t& id = index.find(key_of(row), [&](uint32_t known) { return key_of(row_at(known)); });
  if (id == 0) {
    id = row_count(table);
    rows.insert(rows.end(), row, row + schema.row_bytes);
  } else if (table == Table::kProcesses) {
    const Process earlier = (*this)[ProcessId{id}];
    take_nonzero_fields(schema, row, row_at(id));
    merge_process(earlier, *reinterpret_cast<Process*>(row_at(id)));
  } else if (schema.key_bytes < schema.row_bytes) {
    take_nonzero_fields(schema, row, row_at(id));
  }
  return id;
}

uint32_t Catalog::row_count(Table table) const {
  if (table == Table::kStrings) return strings_.size();
  return rows_[index_of(table)].size() / find_schema(table)->row_bytes;
}

std::string Catalog::path(ScopeId scope, std::string_view separator) const {
  std::string names;
  for (; is_set(scope); scope = (*this)[scope].parent) {
    names.insert(0, text((*this)[scope].name));
    if (is_set((*this)[scope].parent)) names.insert(0, separator);
  }
  return names;
}

void Catalog::count_loss(std::string_view name, uint64_t count) {
  if (count == 0) return;
  for (Loss& loss : losses_) {
    if (loss.name != name) continue;
    loss.count += count;
    return;
  }
  losses_.push_back({std::string(name), count});
}

void Catalog::add_note(std::string_view note) {
  // A note about a process starts with its command line.
  const std::string masked = note.starts_with('`') ? without_secrets(note) : std::string(note);
  if (std::ranges::find(notes_, masked) == notes_.end()) notes_.push_back(masked);
}

bool Catalog::complete() const {
  const auto is_unclosed = [](const Process& process) {
    return (process.flags & Process::kUnclosed) != 0;
  };
  return !cut_short_ && std::none_of(all<Process>().begin(), all<Process>().end(), is_unclosed);
}

}  // namespace waveprof::model
