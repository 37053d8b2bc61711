#include "binary/jit_records.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/dwarf_cursor.h"

namespace waveprof::binary {
namespace {

// A longer line is no name, and of a longer record only the start is needed.
constexpr size_t kLongestRecord = 256 << 10;

// The layouts are those of the Linux source's jitdump-specification.txt.
struct DumpHeader {
  uint32_t magic;
  uint32_t version;
  uint32_t bytes;
  uint32_t machine;
  uint32_t padding;
  uint32_t pid;
  uint64_t time;
  uint64_t flags;
};
constexpr uint32_t kDumpMagic = 0x4a695444;
constexpr uint64_t kTimesAreTicks = 1;

struct RecordHeader {
  enum Kind : uint32_t { kLoad, kMove, kLines };

  Kind kind;
  uint32_t bytes;
  uint64_t time;
};

std::optional<uint64_t> take_hex(std::string_view& text) {
  text = trim(text);
  std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, 16);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

std::string take_text(DwarfCursor& fields) {
  const std::string text(fields.take(std::min(fields.rest().find('\0'), fields.rest().size())));
  fields.take(1);
  return text;
}

std::vector<JitRecord::Line> take_lines(DwarfCursor& fields) {
  std::vector<JitRecord::Line> lines;
  fields.fixed<uint64_t>();  // the code's address
  for (auto count = fields.fixed<uint64_t>(); count > 0; --count) {
    JitRecord::Line line{fields.fixed<uint64_t>(), fields.fixed<uint32_t>()};
    fields.fixed<uint32_t>();  // its column
    line.file = take_text(fields);
    if (fields.failed()) break;
    if (line.file == "\xff" && !lines.empty()) line.file = lines.back().file;
    lines.push_back(std::move(line));
  }
  return lines;
}

bool is_plausible(const JitRecord& record) {
  return record.start + record.size >= record.start && record.size >> 32 == 0;
}

}  // namespace

uint64_t JitParser::parse(std::string_view bytes, bool is_all, const Visit& visit) {
  uint64_t done = 0;
  while (done < bytes.size() && !is_lost_) {
    const std::string_view rest = bytes.substr(done);
    const uint64_t taken = format_ == Format::kPerfMap ? parse_line(rest, is_all, visit)
                           : has_header_               ? parse_record(rest, visit)
                                                       : parse_header(rest);
    if (taken == 0) break;
    done += taken;
  }
  return is_lost_ ? bytes.size() : done;
}

// START SIZE NAME, with the numbers in hexadecimal.
uint64_t JitParser::parse_line(std::string_view bytes, bool is_all, const Visit& visit) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const size_t end = bytes.substr(0, kLongestRecord).find_first_of("\r\n");
  if (end == std::string_view::npos && !is_all && bytes.size() < kLongestRecord) return 0;
  std::string_view line = bytes.substr(0, std::min(end, kLongestRecord));
  const uint64_t taken = line.size() + (end != std::string_view::npos ? 1 : 0);
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (trim(line).empty()) return taken;

  const std::optional<uint64_t> start = take_hex(line);
  const std::optional<uint64_t> size = take_hex(line);
  const JitRecord record{start.value_or(0), size.value_or(0), demangle_host_symbol(trim(line))};
  if (start && size && !record.name.empty() && is_plausible(record)) {
    visit(record);
  } else {
    ++unreadable_;
  }
  return taken;
}

uint64_t JitParser::parse_header(std::string_view bytes) {
  if (bytes.size() < sizeof(DumpHeader)) return 0;
  const auto header = DwarfCursor(bytes, 0).fixed<DumpHeader>();
  has_header_ = true;
  has_times_ = (header.flags & kTimesAreTicks) == 0;
  is_lost_ = header.magic != kDumpMagic || header.bytes < sizeof header;
  unreadable_ += is_lost_ ? 1 : 0;
  return header.bytes;
}

uint64_t JitParser::parse_record(std::string_view bytes, const Visit& visit) {
  if (bytes.size() < sizeof(RecordHeader)) return 0;
  const auto header = DwarfCursor(bytes, 0).fixed<RecordHeader>();
  // A writer that maps its file makes it long at first, and fills it as it goes.
  if (header.bytes == 0 && header.time == 0) return 0;
  is_lost_ = header.bytes < sizeof header;
  unreadable_ += is_lost_ ? 1 : 0;
  if (is_lost_ || bytes.size() < std::min<size_t>(header.bytes, kLongestRecord)) return 0;

  DwarfCursor fields(bytes.substr(0, header.bytes).substr(sizeof header), 0);
  if (header.kind == RecordHeader::kLines) lines_ = take_lines(fields);
  if (header.kind != RecordHeader::kLoad && header.kind != RecordHeader::kMove) return header.bytes;
  JitRecord record{.time = has_times_ ? header.time : 0};
  fields.take(2 * sizeof(uint32_t) + sizeof(uint64_t));  // the process, the thread and an address
  if (header.kind == RecordHeader::kMove) record.moved_from = fields.fixed<uint64_t>();
  record.start = fields.fixed<uint64_t>();
  record.size = fields.fixed<uint64_t>();
  fields.fixed<uint64_t>();  // the code's number
  if (header.kind == RecordHeader::kLoad) {
    record.name = demangle_host_symbol(take_text(fields));
    record.lines = std::exchange(lines_, {});
  }
  if (!fields.failed() && is_plausible(record)) {
    visit(record);
  } else {
    ++unreadable_;
  }
  return header.bytes;
}

}  // namespace waveprof::binary
