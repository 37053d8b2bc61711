#include "launch/attach/process_image.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

uint64_t MappedCode::bias(const binary::ElfFile& file) const {
  for (const binary::Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD && (segment.flags & PF_X) != 0 &&
        offset < segment.offset + segment.bytes.size()) {
      return start - offset - (segment.address - segment.offset);
    }
  }
  fail("{} has changed since it was loaded", path);
}

std::vector<MappedCode> mapped_code(uint32_t pid) {
  std::vector<MappedCode> all;
  for (const CodeMapping& code : code_mappings({pid, pid})) {
    if (!code.path.starts_with('/')) continue;
    all.push_back({code.start, code.end, code.offset, code.path,
                   code.is_deleted
                       ? fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, code.start, code.end)
                       : fmt::format("/proc/{}/root{}", pid, code.path)});
  }
  return all;
}

uint64_t find_export(uint32_t pid, std::string_view library, std::string_view name) {
  for (const MappedCode& code : mapped_code(pid)) {
    if (!file_name(code.path).starts_with(library)) continue;
    const binary::ElfFile file(code.readable);
    if (file.header().machine != EM_X86_64) fail("process {} is not an x86-64 program", pid);
    for (const binary::Symbol& symbol : file.symbols(binary::ElfFile::Table::kDynamic)) {
      if (symbol.name == name && symbol.type != STT_GNU_IFUNC && symbol.section != SHN_UNDEF) {
        return code.bias(file) + symbol.address;
      }
    }
  }
  return 0;
}

ProcessMemory::ProcessMemory(uint32_t pid)
    : pid_(pid), file_(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDWR | O_CLOEXEC)) {
  if (file_ < 0) fail_to_trace(pid);
}

ProcessMemory::~ProcessMemory() {
  close(file_);
}

std::string ProcessMemory::read(uint64_t address, size_t bytes) const {
  std::string result(bytes, '\0');
  result.resize(std::max<ssize_t>(pread(file_, result.data(), bytes, address), 0));
  return result;
}

void ProcessMemory::write(uint64_t address, std::string_view bytes) const {
  if (pwrite(file_, bytes.data(), bytes.size(), address) != std::ssize(bytes)) {
    fail_errno("write to the memory of process", std::to_string(pid_));
  }
}

void fail_to_trace(uint32_t pid) {
  if (errno == ENOENT || errno == ESRCH) fail("there is no running process {}", pid);
  const std::string status = read_status_file(fmt::format("/proc/{}/status", pid));
  if (status.find("TracerPid:\t0\n") == std::string::npos && !status.empty()) {
    fail("cannot attach to process {}: a debugger or another tracer has it", pid);
  }
  const std::string scope(trim(read_status_file("/proc/sys/kernel/yama/ptrace_scope")));
  if (!scope.empty() && scope != "0") {
    fail("cannot attach to process {}: kernel.yama.ptrace_scope is {}; set it to 0, or use sudo",
         pid, scope);
  }
  fail("cannot attach to process {}: not permitted; that takes its owner, or CAP_SYS_PTRACE", pid);
}

}  // namespace waveprof::launch
