#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/leftovers.h"
#include "base/replacement.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof {
namespace {

namespace fs = std::filesystem;

constexpr size_t kOutputBufferBytes = 256 << 10;

void check(const std::error_code& error, std::string_view action, std::string_view path) {
  if (error) fail("cannot {} {}: {}", action, path, error.message());
}

class InputDescriptor {
 public:
  explicit InputDescriptor(const std::string& path)
      : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) fail_errno("open", path);
  }
  ~InputDescriptor() { close(number_); }
  int number() const { return number_; }

 private:
  int number_;
};

bool names_a_descriptor(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
}

template <class Iterator>
std::vector<std::string> list(const std::string& folder, bool files_only) {
  std::error_code error;
  std::vector<std::string> paths;
  for (Iterator entry(folder, error); !error && entry != Iterator(); entry.increment(error)) {
    std::error_code dangling_link;
    if (!files_only || entry->is_regular_file(dangling_link)) paths.push_back(entry->path());
  }
  check(error, "list", folder);
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

std::string join_path(std::string_view folder, std::string_view name) {
  return fs::path(folder) / name;
}

std::string file_name(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return fs::path(path).filename();
}

std::string parent_folder(std::string_view path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

std::string absolute_path(std::string_view path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  check(error, "resolve", path);
  return resolved;
}

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_folder(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(path, missing);
}

uint64_t file_size(const std::string& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  check(error, "read", path);
  return size;
}

std::vector<std::string> list_folder(const std::string& folder) {
  return list<fs::directory_iterator>(folder, false);
}

std::vector<std::string> list_files_under(const std::string& folder) {
  return list<fs::recursive_directory_iterator>(folder, true);
}

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  check(error, "create the folder", path);
}

void remove_tree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  check(error, "remove", path);
}

void move_file(const std::string& from, const std::string& to) {
  check_replaceable(to);
  if (!is_folder(from)) prepare_replacement(from, to);
  if (rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != EXDEV) fail_errno("move", from + " to " + to);
  write_file(to, MappedFile(from).bytes());
  remove_tree(from);
}

std::string read_file(const std::string& path) {
  const InputDescriptor file(path);
  std::string content;
  std::array<char, 64 << 10> piece;
  while (const ssize_t count = read(file.number(), piece.data(), piece.size())) {
    if (count > 0) content.append(piece.data(), count);
    if (count < 0 && errno != EINTR) fail_errno("read", path);
  }
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return exists(name) ? name : "";
  const std::string search_path = environment(variable::kPath);
  for (const std::string_view folder : split(search_path, ":")) {
    const std::string candidate = join_path(folder, name);
    if (access(candidate.c_str(), X_OK) == 0 && !is_folder(candidate)) return candidate;
  }
  return "";
}

std::string installed_path(std::string_view relative) {
  return join_path(parent_folder(parent_folder(absolute_path("/proc/self/exe"))), relative);
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) fail_errno("write", name);
  }
}

MappedFile::MappedFile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_errno("open", path);
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path);
  const InputDescriptor file(path);
  if (fstat(file.number(), &status) != 0 || status.st_size == 0) return;
  void* address = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (address == MAP_FAILED) fail_errno("map", path);
  bytes_ = {static_cast<const char*>(address), static_cast<size_t>(status.st_size)};
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.begin()), bytes_.size());
}

void MappedFile::release_before(size_t offset) const {
  const size_t page = getpagesize();
  const size_t length = std::min(offset, bytes_.size()) / page * page;
  if (length > 0) madvise(const_cast<char*>(bytes_.begin()), length, MADV_DONTNEED);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (is_folder(path_)) fail("cannot write {}: it is a folder", path_);
  // Devices and pipes, such as /dev/stdout, must be written, not replaced.
  std::error_code missing;
  if (fs::is_other(fs::status(path_, missing)) || names_a_descriptor(path_)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    check_replaceable(path_);
    make_folders(parent_folder(path_));
    uint64_t unique = 0;
    getentropy(&unique, sizeof unique);
    staging_path_ = join_path(parent_folder(path_), fmt::format(".waveprof-{:x}.tmp", unique));
    remove_if_interrupted(staging_path_);
    struct stat old{};
    const mode_t mode = stat(path_.c_str(), &old) == 0 ? (old.st_mode & 0666) | 0600 : 0666;
    descriptor_ = open(staging_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  if (descriptor_ < 0) fail_errno("write", path_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (staging_path_.empty()) return;
  unlink(staging_path_.c_str());
  keep_if_interrupted(staging_path_);
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kOutputBufferBytes) flush();
  if (bytes.size() > kOutputBufferBytes) {
    write_all(descriptor_, bytes, path_);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::flush() {
  write_all(descriptor_, buffer_, path_);
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (close(std::exchange(descriptor_, -1)) != 0) fail_errno("write", path_);
  if (staging_path_.empty()) return;
  prepare_replacement(staging_path_, path_);
  if (rename(staging_path_.c_str(), path_.c_str()) != 0) fail_errno("write", path_);
  keep_if_interrupted(std::exchange(staging_path_, {}));
}

std::string temporary_name_pattern() {
  const std::string folder = environment(variable::kTmpdir);
  return join_path(folder.empty() ? "/tmp" : folder, "waveprof-XXXXXX");
}

TemporaryFolder::TemporaryFolder() : path_(temporary_name_pattern()) {
  if (mkdtemp(path_.data()) == nullptr) fail_errno("create the folder", path_);
  remove_if_interrupted(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  keep_if_interrupted(path_);
}

}  // namespace waveprof
