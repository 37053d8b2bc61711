#include "launch/host/code_files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.h"
#include "binary/debug_file.h"
#include "binary/module_symbols.h"
#include "binary/stacks/moved_code.h"

namespace waveprof::launch {
namespace {

// A build may truncate a file that we have mapped. What it has cut off then reads as zeros.
void survive_truncated_files() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* info, void* /*context*/) {
    const uint64_t page = reinterpret_cast<uint64_t>(info->si_addr) & ~(binary::kPageBytes - 1);
    if (info->si_code == BUS_ADRERR &&
        mmap(reinterpret_cast<void*>(page), binary::kPageBytes, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
      return;
    }
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  sigaction(SIGBUS, &action, nullptr);
}

// A search of the names spares listing the symbols of every large library.
uint64_t exported_address(const binary::ElfFile& file, std::string_view name) {
  const binary::Section* names = file.find_section(".dynstr");
  if (names == nullptr ||
      memmem(names->bytes.begin(), names->bytes.size(), name.begin(), name.size()) == nullptr) {
    return 0;
  }
  for (const binary::Symbol& symbol : file.symbols(binary::ElfFile::Table::kDynamic)) {
    if (symbol.name == name && symbol.section != SHN_UNDEF) return symbol.address;
  }
  return 0;
}

binary::PythonRuntime python_in(const binary::ElfFile& file) {
  const uint64_t runtime = exported_address(file, "_PyRuntime");
  if (runtime == 0) return {};
  if (const uint64_t version = exported_address(file, "Py_Version")) {
    const std::string_view bytes = file.bytes_at(version);
    return {runtime, bytes.size() > 2 ? static_cast<uint8_t>(bytes[2]) : 0U};
  }
  // Py_Version came in 3.11, and Py_NewRef in 3.10.
  return {runtime, exported_address(file, "Py_NewRef") != 0 ? 10U : 9U};
}

void load(CodeFile& code, const std::string& path, const std::string& readable_path) {
  const binary::ElfFile& file = code.file.emplace(
      path == binary::kVdso ? binary::own_vdso() : binary::ElfFile(readable_path));
  if (file.header().machine != EM_X86_64) return;
  code.frames = binary::CallFrames::of(file);
  code.frame_index.resize(code.frames.missing_index_rows());
  code.frames.build_index(code.frame_index.data(), code.frame_index.size());
  code.python = python_in(file);
  if (exported_address(file, binary::kHotSpotSymbol) != 0) code.make_runtime = binary::make_hotspot;
  if (exported_address(file, binary::kV8Symbol) != 0) code.make_runtime = binary::make_v8;
  if (path.ends_with("libwaveprof-probes.so")) {
    code.moved_code = exported_address(file, binary::kMovedCodeSymbol);
  }
}

// A path through a process's folder in /proc ends with the process, which may be at any moment.
class HeldFile {
 public:
  explicit HeldFile(const std::string& path) : descriptor_(open(path.c_str(), O_PATH | O_CLOEXEC)) {
    fstat(descriptor_, &status);
  }
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile() { close(descriptor_); }

  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  struct stat status{};  // zeros if there is no such file

 private:
  int descriptor_;
};

}  // namespace

bool is_generated(const CodeMapping& mapping) {
  return mapping.path != binary::kVdso &&
         (mapping.inode == 0 || mapping.path.starts_with("/memfd:") ||
          mapping.path.starts_with("/dev/"));
}

CodeFiles::CodeFiles(capture::SampleWriter& writer) : writer_(writer) {
  survive_truncated_files();
}

const CodeFile& CodeFiles::of(const CodeMapping& mapping, Task task) {
  if (mapping.path == binary::kVdso) return add({mapping.path, 0, 0}, mapping.path);
  if (is_generated(mapping)) return add({capture::SampleWriter::kGeneratedModule, 0, 0}, "");
  // The process may have another root, or have ended. Its file may have been replaced.
  const std::string process = fmt::format("/proc/{}", task.tid);
  const std::string in_its_root = process + "/root" + mapping.path;
  const std::string itself =
      fmt::format("{}/map_files/{:x}-{:x}", process, mapping.start, mapping.end);
  for (const std::string& path : {in_its_root, mapping.path, itself, process + "/exe"}) {
    const HeldFile held(path);
    if (held.status.st_ino != mapping.inode) continue;
    const timespec changed = held.status.st_mtim;
    return add({mapping.path, mapping.inode, changed.tv_sec * 1'000'000'000 + changed.tv_nsec},
               held.path());
  }
  // A stacked file system can give the kernel's records another inode than it gives us.
  const HeldFile held(in_its_root);
  if (maps_undeleted_file(task, mapping)) return add({mapping.path, mapping.inode, 0}, held.path());
  return add({mapping.path, mapping.inode, -1}, "");  // another process may still lead to it
}

const CodeFile& CodeFiles::add(const Key& key, const std::string& readable_path) {
  const auto [entry, is_new] = files_.try_emplace(key);
  CodeFile& code = entry->second;
  if (!is_new) return code;
  const auto& path = std::get<std::string>(key);
  code.number = files_.size();
  try {
    if (!readable_path.empty()) load(code, path, readable_path);
  } catch (const Error&) {
    code.file.reset();
  }
  // With a build id that no file has, whatever is at that path later gives no wrong names.
  writer_.define_module(code.number, path, code.file ? binary::hex_build_id(*code.file) : "-");
  return code;
}

}  // namespace waveprof::launch
