// Finds a CSV file's dialect and header, and cuts the rest into blocks.
#include <strings.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/io/byte_masks.h"
#include "formats/io/csv_reader.h"

namespace waveprof::formats {
namespace {

constexpr size_t kBlockBytes = 256 << 10;  // stays in the cache from reading to parsing
constexpr size_t kLongestRowBytes = 32 << 20;
constexpr size_t kMostThreads = 8;
constexpr size_t kUsualInflation = 10;
constexpr int kMostLinesAboveHeader = 30;
constexpr std::string_view kSeparators = ",;\t|";

bool same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.begin(), b.begin(), a.size()) == 0;
}

std::vector<std::string> split_header(std::string_view line, char separator) {
  std::vector<std::string> names(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == separator && !quoted) {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  for (std::string& name : names) name = std::string(trim(name));
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

char commonest_separator(std::string_view line) {
  return *std::max_element(kSeparators.begin(), kSeparators.end(), [&](char a, char b) {
    return std::count(line.begin(), line.end(), a) < std::count(line.begin(), line.end(), b);
  });
}

struct Marks {
  uint64_t line_ends = 0;
  uint64_t quotes = 0;
};

// Sums of one byte each let a whole vector of bytes be compared at once.
Marks count_marks(std::string_view text, char line_end) {
  constexpr size_t kLanes = 16;
  constexpr size_t kStretch = 255 * kLanes;
  using Lanes [[gnu::vector_size(kLanes)]] = uint8_t;
  Marks marks;
  for (; text.size() >= kStretch; text.remove_prefix(kStretch)) {
    Lanes line_ends = {};
    Lanes quotes = {};
#pragma GCC unroll 5
    for (size_t at = 0; at < kStretch; at += kLanes) {
      Lanes bytes;
      std::memcpy(&bytes, text.data() + at, kLanes);
      line_ends -= bytes == static_cast<uint8_t>(line_end);
      quotes -= bytes == '"';
    }
    for (size_t lane = 0; lane < kLanes; ++lane) {
      marks.line_ends += line_ends[lane];
      marks.quotes += quotes[lane];
    }
  }
  marks.line_ends += std::count(text.begin(), text.end(), line_end);
  marks.quotes += std::count(text.begin(), text.end(), '"');
  return marks;
}

struct WholeRows {
  size_t bytes = 0;
  uint64_t lines = 0;
};

// Other threads wait for this, so it only counts, and then looks for the last row from the end.
WholeRows find_whole_rows(std::string_view text, char line_end) {
  const Marks marks = count_marks(text, line_end);
  WholeRows rows{text.size(), marks.line_ends};
  for (bool quoted = marks.quotes % 2 != 0; rows.bytes > 0; --rows.bytes) {
    const char last = text[rows.bytes - 1];
    if (last == line_end && !quoted) break;
    if (last == line_end) --rows.lines;
    if (last == '"') quoted = !quoted;
  }
  return rows;
}

// Lets threads act one at a time, in the order of their tickets, until one of them fails.
class Turns {
 public:
  void take(uint64_t ticket, const std::function<void()>& act) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return current_ == ticket; });
    try {
      if (!failed_) act();
    } catch (...) {
      error_ = std::current_exception();
      failed_ = true;
    }
    ++current_;
    changed_.notify_all();
  }

  bool failed() const { return failed_; }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t current_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

struct CsvFile::Block {
  std::vector<char> storage;
  std::string_view text;
  uint64_t first_line = 0;
};

CsvFile::CsvFile(const std::string& path, std::span<const std::string_view> known_columns)
    : input_(path) {
  constexpr size_t kPieceBytes = 16 << 10;
  size_t lines = 0;
  while (!input_ended_ && lines <= kMostLinesAboveHeader && unread_.size() < 4 * kBlockBytes) {
    const size_t count = input_.append_to(unread_, kPieceBytes);
    input_ended_ = count < kPieceBytes;
    lines += std::count(unread_.end() - count, unread_.end(), '\n');
  }
  unread_.erase(0, byte_order_mark_size(unread_, path));
  if (lines == 0 && unread_.find('\r') != std::string::npos) line_end_ = '\r';
  read_header(known_columns);
}

void CsvFile::read_header(std::span<const std::string_view> known_columns) {
  const auto is_known = [&](const std::string& name) {
    return std::any_of(known_columns.begin(), known_columns.end(),
                       [&](std::string_view known) { return same_name(name, known); });
  };
  size_t header_end = 0;
  size_t start = 0;
  for (int number = 1; number <= kMostLinesAboveHeader && start < unread_.size(); ++number) {
    const size_t end = std::min(unread_.find(line_end_, start), unread_.size());
    const std::string_view line = std::string_view(unread_).substr(start, end - start);
    start = end + 1;
    const char separator = commonest_separator(line);
    std::vector<std::string> names = split_header(line, separator);
    if (names.empty() || names[0].starts_with("sep=")) continue;  // Excel's hint
    const bool certain = known_columns.empty() || std::any_of(names.begin(), names.end(), is_known);
    if (!certain && !columns_.empty()) continue;
    columns_ = std::move(names);
    separator_ = separator;
    header_text_ = line;
    header_line_ = number;
    header_end = start;
    if (certain) break;
  }
  if (columns_.empty()) fail("{}: expected a line of column names, but the file is empty", path());
  unread_.erase(0, header_end);
  next_line_ = header_line_ + 1;
}

int CsvFile::find(std::string_view name) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (same_name(columns_[i], name)) return static_cast<int>(i);
  }
  return kAbsent;
}

int CsvFile::find_any(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const int column = find(name); column != kAbsent) return column;
  }
  return kAbsent;
}

int CsvFile::require(std::string_view name) const {
  const int column = find(name);
  if (column == kAbsent) fail("{}:{}: expected a column named {}", path(), header_line_, name);
  return column;
}

bool CsvFile::next_block(Block& block) {
  while (!input_ended_ || !unread_.empty()) {
    const size_t wanted = input_ended_ ? 0 : std::max(kBlockBytes, unread_.size());
    const size_t room = unread_.size() + wanted + 1 + kChunkBytes;
    if (block.storage.size() < room) block.storage.resize(room);
    char* const bytes = block.storage.data();
    size_t size = unread_.copy(bytes, unread_.size());
    const size_t count = input_.read(bytes + size, wanted);
    size += count;
    input_ended_ = input_ended_ || count < wanted;
    if (input_ended_ && (size == 0 || bytes[size - 1] != line_end_)) bytes[size++] = line_end_;
    std::fill_n(bytes + size, kChunkBytes, 0);
    share_read_ = input_.share_read();

    const WholeRows rows = find_whole_rows({bytes, size}, line_end_);
    unread_.assign(bytes + rows.bytes, size - rows.bytes);
    if (rows.bytes > 0) {
      block.text = {bytes, rows.bytes};
      block.first_line = next_line_;
      next_line_ += rows.lines;
      return true;
    }
    if (input_ended_) fail("{}:{}: expected a closing quote in this row", path(), next_line_);
    if (size > kLongestRowBytes) {
      fail("{}:{}: expected the row to end within {} MB; is a closing quote missing?", path(),
           next_line_, kLongestRowBytes >> 20);
    }
  }
  return false;
}

void CsvFile::for_each_row(const std::function<void(const CsvRows&)>& visit) {
  for (Block block; next_block(block);) {
    for (CsvRows rows(*this, block.text, block.first_line); rows.next();) visit(rows);
  }
}

void CsvFile::parse_in_parallel(const std::function<Delivery(CsvRows&)>& parse) {
  std::mutex reading;
  uint64_t tickets = 0;
  Turns turns;
  const auto work = [&](size_t) {
    for (Block block; !turns.failed();) {
      std::unique_lock lock(reading);
      const uint64_t ticket = tickets++;
      try {
        if (!next_block(block)) return turns.take(ticket, [] {});
        lock.unlock();
        CsvRows rows(*this, block.text, block.first_line);
        const Delivery deliver = parse(rows);
        turns.take(ticket, [&] { deliver ? deliver() : void(); });
      } catch (...) {
        turns.take(ticket, [] { throw; });
      }
    }
  };
  const size_t blocks =
      1 + input_.stored_size() * (input_.compressed() ? kUsualInflation : 1) / kBlockBytes;
  parallel_for(std::min({blocks, usable_cpus(), kMostThreads}), work);
  turns.rethrow();
}

}  // namespace waveprof::formats
