// The programs and libraries that sampled stacks lead through. Each is opened once, however many
// processes map it, and stays usable after they have ended.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "binary/elf_file.h"
#include "binary/stacks/managed_runtime.h"
#include "binary/stacks/modules.h"
#include "capture/raw/sample_writer.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

struct CodeFile {
  uint32_t number = 0;                  // of its module in the capture
  std::optional<binary::ElfFile> file;  // none for generated code, and where it cannot be read
  binary::CallFrames frames;
  std::vector<binary::CallFrames::StoredRow> frame_index;
  // These are addresses of the file's, or 0.
  binary::PythonRuntime python;
  uint64_t moved_code = 0;
  binary::ManagedRuntime::Make make_runtime = nullptr;  // if the file is a virtual machine's
};

// Whether its code is in no file.
bool is_generated(const CodeMapping& mapping);

class CodeFiles {
 public:
  explicit CodeFiles(capture::SampleWriter& writer);

  // The result lasts as long as this object.
  const CodeFile& of(const CodeMapping& mapping, Task task);

 private:
  // The path, with the inode and the time of its last change; those are 0 for a file that is gone.
  using Key = std::tuple<std::string, uint64_t, int64_t>;

  const CodeFile& add(const Key& key, const std::string& readable_path);

  capture::SampleWriter& writer_;
  std::map<Key, CodeFile> files_;
};

}  // namespace waveprof::launch
