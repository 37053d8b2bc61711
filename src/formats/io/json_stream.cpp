#include "formats/io/json_stream.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/byte_masks.h"
#include "formats/io/json_cuts.h"

namespace waveprof::formats {
namespace {

constexpr size_t kBlockBytes = 128 << 10;  // stays in the cache from reading to parsing
constexpr size_t kLargestValueBytes = 64 << 20;
constexpr int kMostLevels = 200;
constexpr std::string_view kBlanks = " \t\r\n";

static_assert(JsonDocument::kPadding >= kChunkBytes);

// Lends the bytes around some values to a pair of brackets, which saves copying the values.
class Bracketed {
 public:
  Bracketed(char* values, size_t size)
      : first_(values - 1),
        last_(values + size),
        before_(std::exchange(*first_, '[')),
        after_(std::exchange(*last_, ']')) {}
  Bracketed(const Bracketed&) = delete;
  Bracketed& operator=(const Bracketed&) = delete;
  ~Bracketed() {
    *first_ = before_;
    *last_ = after_;
  }

  std::string_view text() const { return {first_, last_ + 1}; }

 private:
  char* first_;
  char* last_;
  char before_;
  char after_;
};

uint64_t count_lines(std::string_view text) {
  uint64_t lines = 0;
  for (; text.size() >= kChunkBytes; text.remove_prefix(kChunkBytes)) {
    lines += std::popcount(bytes_equal_to(&text.front(), '\n'));
  }
  return lines + std::count(text.begin(), text.end(), '\n');
}

}  // namespace

JsonStream::JsonStream(const std::string& path, BadStrings bad_strings)
    : file_(path),
      bad_strings_(bad_strings),
      document_(path),
      buffer_(1 + JsonDocument::kPadding, '\0'),
      progress_("reading " + file_name(path)) {
  read_more();
  start_ += byte_order_mark_size(pending(), path);
}

// At least doubles what is pending, so that looking through a long value again stays linear.
bool JsonStream::read_more() {
  if (file_ended_) return false;
  const size_t kept = end_ - start_;
  const size_t wanted = std::max({kBlockBytes, kept, repair_ ? repair_->held_bytes() : 0});
  if (wanted > kLargestValueBytes) {
    fail("{}:{}: expected the value to end within {} MiB; is a closing quote or bracket missing?",
         file_.path(), place_.line, kLargestValueBytes >> 20);
  }
  std::memmove(&buffer_[1], &buffer_[start_], kept);
  start_ = 1;
  end_ = 1 + kept;
  buffer_.resize(std::max(buffer_.size(), end_ + wanted + JsonDocument::kPadding));
  // An Error from the file is nothing that repairs could help with.
  const BadStrings bad_strings = std::exchange(bad_strings_, BadStrings::kRefuse);
  const size_t count = file_.read(&buffer_[end_], wanted);
  bad_strings_ = bad_strings;
  file_ended_ = count < wanted;
  if (repair_) {
    repair_from(end_, count);
  } else {
    end_ += count;
  }
  progress_.show(file_.share_read());
  return true;
}

void JsonStream::consume(size_t bytes) {
  const std::string_view text = pending().substr(0, bytes);
  const uint64_t lines = count_lines(text);
  place_.line += lines;
  place_.column = lines > 0 ? bytes - text.rfind('\n') : place_.column + bytes;
  start_ += bytes;
  offset_ += bytes;
}

// Moves past blanks. Gives 0 at the end.
char JsonStream::peek() {
  do {
    consume(std::min(pending().find_first_not_of(kBlanks), pending().size()));
  } while (pending().empty() && read_more());
  return pending().empty() ? '\0' : pending()[0];
}

void JsonStream::fail_expected(std::string_view expected) {
  if (pending().empty()) {
    fail("{}:{}: expected more JSON; the file is cut short", file_.path(), place_.line);
  }
  const std::string_view found = pending().substr(0, 30);
  fail("{}:{}:{}: expected {}, found {}", file_.path(), place_.line, place_.column, expected,
       printable(found.substr(0, found.find_first_of("\r\n"))));
}

void JsonStream::expect(char token, std::string_view description) {
  if (peek() != token) fail_expected(description);
  consume(1);
}

// After a value: moves past the comma or the closing bracket.
bool JsonStream::goes_on_until(char closing) {
  const bool goes_on = peek() == ',';
  expect(goes_on ? ',' : closing, closing == '}' ? "',' or '}'" : "',' or ']'");
  return goes_on;
}

std::string JsonStream::read_key() {
  expect('"', "a field or '}'");
  size_t length = 0;
  for (;; length += pending()[length] == '\\' ? 2 : 1) {
    while (length >= pending().size() && read_more()) continue;
    if (length >= pending().size() || pending()[length] == '"') break;
  }
  std::string key(pending().substr(0, length));
  consume(key.size());
  expect('"', "a closing quote");
  expect(':', "':'");
  return key;
}

void JsonStream::visit_or_skip(const std::function<void()>& visit) {
  const char first = peek();
  if (++depth_ > kMostLevels) fail_expected(fmt::format("at most {} levels", kMostLevels));
  const uint64_t before = offset_;
  visit();
  if (offset_ == before && first == '{') {
    for_each_field([](std::string_view) {});
  } else if (offset_ == before && first == '[') {
    for_each_block({}, [] {});
  } else if (offset_ == before) {
    read([](JsonValue&) {});
  }
  --depth_;
}

bool JsonStream::at_array() {
  return peek() == '[';
}

void JsonStream::for_each_field(const std::function<void(std::string_view)>& visit) {
  expect('{', "an object");
  if (peek() == '}') return consume(1);
  do {
    const std::string key = read_key();
    visit_or_skip([&] { visit(key); });
  } while (goes_on_until('}'));
}

void JsonStream::for_each_element(const std::function<void()>& visit) {
  expect('[', "an array");
  if (peek() == ']') return consume(1);
  do {
    visit_or_skip(visit);
  } while (goes_on_until(']'));
}

size_t JsonStream::find_cut(Amount amount) {
  if (amount == Amount::kManyValues && pending().size() < kBlockBytes / 2) read_more();
  do {
    const std::optional<size_t> cut =
        amount == Amount::kOneValue ? first_json_cut(pending()) : last_json_cut(pending());
    if (cut == 0) fail_expected("a value");
    if (cut) return *cut;
  } while (read_more());
  fail("{}:{}: expected more JSON; the file is cut short", file_.path(),
       place_.line + count_lines(trim(pending())));
}

// Replaces the last `size` bytes of text in the buffer.
void JsonStream::repair_from(size_t start, size_t size) {
  const std::string piece = buffer_.substr(start, size);
  buffer_.resize(start);
  repair_->add(piece, file_ended_, buffer_);
  end_ = buffer_.size();
  buffer_.resize(end_ + JsonDocument::kPadding);
}

bool JsonStream::start_repairs() {
  if (bad_strings_ == BadStrings::kRefuse || repair_) return false;
  repair_.emplace();
  repair_from(start_, end_ - start_);
  return true;
}

// Gives the size of the values. Without `parse` they are only found.
size_t JsonStream::parse_as_array(Amount amount, const Parse& parse) {
  for (;;) {
    try {
      peek();
      const size_t size = find_cut(amount);
      if (!parse) return size;
      const Bracketed values(&buffer_[start_], size);
      document_.borrow(values.text(), {place_.line, place_.column - 1});
      JsonValue array = document_.root();
      parse(array);
      return size;
    } catch (const Error&) {
      if (!start_repairs()) throw;
    }
  }
}

void JsonStream::read(const Parse& parse) {
  consume(
      parse_as_array(Amount::kOneValue, [&](JsonValue& array) { array.for_each_element(parse); }));
}

void JsonStream::for_each_block(const Parse& parse, const std::function<void()>& use) {
  expect('[', "an array");
  if (peek() == ']') return consume(1);
  do {
    const size_t size = parse_as_array(Amount::kManyValues, parse);
    use();
    consume(size);
  } while (goes_on_until(']'));
}

void JsonStream::for_each_record(const Parse& parse) {
  for_each_block([&](JsonValue& block) { block.for_each_element(parse); }, [] {});
}

void JsonStream::expect_end() {
  peek();
  if (!pending().empty()) fail_expected("the end of the file");
}

void JsonStream::skip_to(uint64_t offset) {
  do {
    consume(std::min<uint64_t>(offset - offset_, pending().size()));
  } while (offset_ < offset && read_more());
}

}  // namespace waveprof::formats
