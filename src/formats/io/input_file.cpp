#include "formats/io/input_file.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <sys/stat.h>
#include <zstd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/replacement.h"

namespace waveprof::formats {
namespace {

constexpr size_t kPieceBytes = 64 << 10;
constexpr int kLargestZstdWindowLog = 31;       // what `zstd --long=31` writes
constexpr uint64_t kMostXzMemory = 2ULL << 30;  // xz's largest dictionary is 1.5 GiB

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// ISA-L inflates several times as fast as zlib. The header is read apart from the data, since
// isal_inflate() loses its place in one that is split between two pieces.
struct GzipMember {
  inflate_state state;
  isal_gzip_header header;
  bool is_past_header;

  void begin() {
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    header = {};
    is_past_header = false;
  }

  // Negative on an error.
  int inflate() {
    if (!is_past_header) {
      const int status = isal_read_gzip_header(&state, &header);
      if (status != ISAL_DECOMP_OK) return status;
      is_past_header = true;
    }
    return isal_inflate(&state);
  }
};

}  // namespace

class InputFile::Stream {
 public:
  enum class Compression { kNone, kGzip, kZstd, kXz };

  explicit Stream(const std::string& path) : path_(path), file_(std::fopen(path.c_str(), "rbe")) {
    struct stat status{};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_errno("open", path);
    stored_size = status.st_size;
    refill();
    if (pending_.starts_with("\x1f\x8b")) {
      compression = Compression::kGzip;
      gzip_ = std::make_unique_for_overwrite<GzipMember>();
    } else if (pending_.starts_with("\x28\xb5\x2f\xfd") || pending_.starts_with("P*M\x18")) {
      compression = Compression::kZstd;
      zstd_ = ZSTD_createDCtx();
      ZSTD_DCtx_setParameter(zstd_, ZSTD_d_windowLogMax, kLargestZstdWindowLog);
    } else if (pending_.starts_with("\xfd\x37zXZ")) {
      compression = Compression::kXz;
      if (lzma_stream_decoder(&xz_, kMostXzMemory, LZMA_CONCATENATED) != LZMA_OK) {
        throw std::bad_alloc();
      }
    }
  }

  ~Stream() {
    ZSTD_freeDCtx(zstd_);
    lzma_end(&xz_);
  }

  // Gives 0 only at the end.
  size_t read_some(char* buffer, size_t size) {
    if (compression == Compression::kNone) return copy(buffer, size);
    for (;;) {
      const bool exhausted = pending_.empty() && !refill();
      if (exhausted && !inside_frame_) return 0;
      const size_t count = unpack(buffer, size);
      if (count > 0) return count;
      if (exhausted && inside_frame_) fail("{}: the compressed data is cut short", path_);
    }
  }

  Compression compression = Compression::kNone;
  uint64_t stored_size = 0;
  uint64_t stored_bytes_read = 0;

 private:
  size_t read_stored(char* buffer, size_t size) {
    const size_t count = std::fread(buffer, 1, size, file_.get());
    if (std::ferror(file_.get()) != 0) fail_errno("read", path_);
    stored_bytes_read += count;
    return count;
  }

  bool refill() {
    pending_ = {piece_, read_stored(piece_, kPieceBytes)};
    return !pending_.empty();
  }

  size_t copy(char* buffer, size_t size) {
    if (pending_.empty()) return read_stored(buffer, size);
    const size_t count = pending_.copy(buffer, size);
    pending_.remove_prefix(count);
    return count;
  }

  size_t unpack(char* buffer, size_t size) {
    if (compression == Compression::kGzip) return gunzip(buffer, size);
    return compression == Compression::kZstd ? unzstd(buffer, size) : unxz(buffer, size);
  }

  size_t gunzip(char* buffer, size_t size) {
    const size_t room = std::min<size_t>(size, 1U << 30);
    if (!inside_frame_) gzip_->begin();
    inflate_state& state = gzip_->state;
    state.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(pending_.begin()));
    state.avail_in = pending_.size();
    state.next_out = reinterpret_cast<uint8_t*>(buffer);
    state.avail_out = room;
    if (const int status = gzip_->inflate(); status < 0) {
      fail("{}: damaged gzip data{}", path_,
           status == ISAL_INCORRECT_CHECKSUM ? " (wrong checksum)" : "");
    }
    pending_.remove_prefix(pending_.size() - state.avail_in);
    inside_frame_ = state.block_state != ISAL_BLOCK_FINISH;  // another member may follow
    return room - state.avail_out;
  }

  size_t unzstd(char* buffer, size_t size) {
    ZSTD_inBuffer input{pending_.data(), pending_.size(), 0};
    ZSTD_outBuffer output{buffer, size, 0};
    const size_t status = ZSTD_decompressStream(zstd_, &output, &input);
    if (ZSTD_isError(status) != 0) {
      fail("{}: damaged zstd data ({})", path_, ZSTD_getErrorName(status));
    }
    pending_.remove_prefix(input.pos);
    inside_frame_ = status != 0;
    return output.pos;
  }

  size_t unxz(char* buffer, size_t size) {
    xz_.next_in = reinterpret_cast<const uint8_t*>(pending_.data());
    xz_.avail_in = pending_.size();
    xz_.next_out = reinterpret_cast<uint8_t*>(buffer);
    xz_.avail_out = size;
    // Nothing is pending only at the end of the file.
    const lzma_ret status = lzma_code(&xz_, pending_.empty() ? LZMA_FINISH : LZMA_RUN);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status != LZMA_OK && status != LZMA_STREAM_END) fail("{}: damaged xz data", path_);
    pending_.remove_prefix(pending_.size() - xz_.avail_in);
    inside_frame_ = status != LZMA_STREAM_END;
    return size - xz_.avail_out;
  }

  const std::string& path_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  char piece_[kPieceBytes];
  std::string_view pending_;
  bool inside_frame_ = false;
  std::unique_ptr<GzipMember> gzip_;
  ZSTD_DCtx* zstd_ = nullptr;
  lzma_stream xz_ = LZMA_STREAM_INIT;
};

InputFile::InputFile(std::string path)
    : path_(std::move(path)), stream_(std::make_unique<Stream>(path_)) {}

InputFile::~InputFile() = default;

size_t InputFile::read(char* buffer, size_t size) {
  size_t filled = 0;
  while (filled < size) {
    const size_t count = stream_->read_some(buffer + filled, size - filled);
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

size_t InputFile::append_to(std::string& text, size_t size) {
  const size_t before = text.size();
  text.resize(before + size);
  const size_t count = read(text.data() + before, size);
  text.resize(before + count);
  return count;
}

bool InputFile::compressed() const {
  return stream_->compression != Stream::Compression::kNone;
}

uint64_t InputFile::stored_size() const {
  return stream_->stored_size;
}

double InputFile::share_read() const {
  return stored_size() == 0 ? 0 : static_cast<double>(stream_->stored_bytes_read) / stored_size();
}

std::string read_input(const std::string& path, uint64_t most_bytes) {
  InputFile file(path);
  protect_input(path);
  const auto check = [&](uint64_t bytes) {
    if (bytes > most_bytes) fail("{} is too large: over {} MiB", path, most_bytes >> 20);
  };
  check(file.stored_size());
  std::string text;
  text.reserve(file.stored_size() + kPieceBytes);
  while (file.append_to(text, kPieceBytes) > 0) check(text.size());
  text.erase(0, byte_order_mark_size(text, path));
  return text;
}

std::string read_input_head(const std::string& path, size_t size) {
  std::string text;
  InputFile(path).append_to(text, size);
  text.erase(0, byte_order_mark_size(text, path));
  return text;
}

std::string_view without_compression_suffix(std::string_view path) {
  for (const std::string_view suffix : {".gz", ".zst", ".zstd", ".xz"}) {
    if (path.ends_with(suffix)) return path.substr(0, path.size() - suffix.size());
  }
  return path;
}

size_t byte_order_mark_size(std::string_view head, std::string_view path) {
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    fail("{}: the text is UTF-16; save it as UTF-8", path);
  }
  return head.starts_with("\xef\xbb\xbf") ? 3 : 0;
}

}  // namespace waveprof::formats
