#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace waveprof::formats {

// Streams a file that is plain, gzip, zstd or xz, told apart by content.
class InputFile {
 public:
  explicit InputFile(std::string path);
  ~InputFile();

  // Fills `buffer`; gives less than `size` only at the end.
  size_t read(char* buffer, size_t size);
  // Appends up to `size` bytes to `text`; gives less only at the end.
  size_t append_to(std::string& text, size_t size);

  const std::string& path() const { return path_; }
  bool compressed() const;
  uint64_t stored_size() const;
  double share_read() const;  // 0 to 1

 private:
  class Stream;
  std::string path_;
  std::unique_ptr<Stream> stream_;
};

// The whole content, decompressed, without a UTF-8 byte order mark. A longer one is an Error.
std::string read_input(const std::string& path, uint64_t most_bytes = 256 << 20);
// The first `size` bytes of the content.
std::string read_input_head(const std::string& path, size_t size);

// `path` without a trailing .gz, .zst or .xz.
std::string_view without_compression_suffix(std::string_view path);

// The length of the UTF-8 byte order mark that `head` starts with, or 0. UTF-16 is an Error.
size_t byte_order_mark_size(std::string_view head, std::string_view path);

}  // namespace waveprof::formats
