// Paths are plain strings, which keeps <filesystem> out of every other file's build.
// Failures throw an Error that names the path.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof {

std::string join_path(std::string_view folder, std::string_view name);
std::string file_name(std::string_view path);      // the last component
std::string parent_folder(std::string_view path);  // "." for a bare name
std::string absolute_path(std::string_view path);  // with links resolved as far as they exist

bool exists(const std::string& path);
bool is_folder(const std::string& path);
uint64_t file_size(const std::string& path);
std::vector<std::string> list_folder(const std::string& folder);       // paths, sorted
std::vector<std::string> list_files_under(const std::string& folder);  // recursive, sorted

void make_folders(const std::string& path);
void remove_tree(const std::string& path);
// Works across file systems; `to` appears whole or not at all.
void move_file(const std::string& from, const std::string& to);

std::string read_file(const std::string& path);                      // also for /proc and pipes
void write_file(const std::string& path, std::string_view content);  // whole or not at all

// The file that a shell would run for `name`, or "".
std::string find_program(const std::string& name);
// A file of this installation or build tree, such as "lib/waveprof/libwaveprof-agent.so".
std::string installed_path(std::string_view relative);

// A whole file, read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&& other) noexcept;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  // Takes the bytes before `offset` out of memory, so that streaming a large file stays small.
  // They can still be read.
  void release_before(size_t offset) const;

 private:
  std::string_view bytes_;
};

// A buffered output that appears under its name only on commit(). Folders are made as needed.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();
  void commit();
  // Where the bytes are until commit(), for libraries that open files themselves.
  const std::string& staging_path() const { return staging_path_; }

 private:
  std::string path_;
  std::string staging_path_;
  std::string buffer_;
  int descriptor_ = -1;
};

// A path under $TMPDIR, for mkdtemp() and its kin.
std::string temporary_name_pattern();

// A private folder under $TMPDIR, removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Writes all of `bytes`; `name` is for the error message.
void write_all(int descriptor, std::string_view bytes, std::string_view name);

}  // namespace waveprof
