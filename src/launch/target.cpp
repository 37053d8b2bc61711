#include "launch/target.h"

#include <elf.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace waveprof::launch {
namespace {

template <class T>
T copy_at(std::string_view bytes, size_t offset) {
  T value{};
  if (offset <= bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

bool has_interpreter(std::string_view elf) {
  const auto header = copy_at<Elf64_Ehdr>(elf, 0);
  for (size_t i = 0; i < header.e_phnum; ++i) {
    if (copy_at<Elf64_Phdr>(elf, header.e_phoff + i * header.e_phentsize).p_type == PT_INTERP)
      return true;
  }
  return false;
}

bool gains_privileges(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

// Returns only on failure, with errno set.
void execute(std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(words[0], words.data());
}

[[noreturn]] void run_when_released(std::vector<std::string> command, const Variables& variables,
                                    int socket) {
  char go = 0;
  if (read(socket, &go, 1) != 1) _exit(1);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  execute(command);
  const int error = errno;
  send(socket, &error, sizeof error, MSG_NOSIGNAL);
  _exit(1);
}

}  // namespace

void become(std::vector<std::string> command) {
  std::fflush(nullptr);
  execute(command);
  fail_errno("run", command[0]);
}

bool is_running(uint32_t pid) {
  try {
    const std::string status = read_file(fmt::format("/proc/{}/stat", pid));
    const bool is_zombie = status.substr(status.rfind(')')).starts_with(") Z");
    // A main thread that has ended looks like a zombie while the other threads go on.
    return !is_zombie || list_folder(fmt::format("/proc/{}/task", pid)).size() > 1;
  } catch (const Error&) {
    return kill(pid, 0) == 0;
  }
}

std::string why_not_recordable(const std::string& path) {
  if (gains_privileges(path)) {
    return fmt::format(
        "{} is setuid, setgid or has capabilities, so the loader will not put the "
        "agent into it; run a copy without them, or run as its owner",
        path);
  }
  if (access(path.c_str(), R_OK) != 0 || is_folder(path)) return "";
  const MappedFile file(path);
  if (!file.bytes().starts_with(ELFMAG)) return "";
  if (copy_at<Elf64_Ehdr>(file.bytes(), 0).e_ident[EI_CLASS] != ELFCLASS64) {
    return fmt::format("{} is a 32-bit program, and the agent is 64-bit", path);
  }
  if (has_interpreter(file.bytes()) || file_name(path).starts_with("ld-")) return "";
  return fmt::format(
      "{} is statically linked, so the agent cannot be loaded into it; link it "
      "dynamically to record it",
      path);
}

Target::Target(const std::vector<std::string>& command, const Variables& variables,
               const SignalRelay& relay)
    : program_(command[0]) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    fail_errno("start", program_);
  pid_ = fork();
  if (pid_ < 0) fail_errno("start", program_);
  if (pid_ == 0) {
    close(sockets[0]);
    relay.restore();
    run_when_released(command, variables, sockets[1]);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

Target::~Target() {
  if (socket_ < 0) return;
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

void Target::release() {
  send(socket_, "!", 1, MSG_NOSIGNAL);
  int error = 0;
  if (read(socket_, &error, sizeof error) == sizeof error) {
    fail("cannot run {}: {}", program_, std::strerror(error));
  }
  close(std::exchange(socket_, -1));
}

Outcome Target::wait(const SignalRelay& relay, const std::function<void()>& idle) const {
  bool interrupted = false;
  for (;;) {
    idle();
    while (const int signal = relay.take()) {
      interrupted |= signal == SIGINT || signal == SIGTERM;
      if (signal != SIGCHLD) {
        if (getpgid(pid_) != getpgrp() || !relay.reached_group(signal)) kill(pid_, signal);
      } else if (std::optional<Outcome> ended = outcome()) {
        ended->interrupted = interrupted;
        return *ended;
      }
    }
  }
}

std::optional<Outcome> Target::outcome() const {
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, WNOHANG);
  if (ended < 0) fail_errno("wait for", program_);
  if (ended == 0 || WIFSTOPPED(status)) return std::nullopt;
  if (WIFSIGNALED(status)) return Outcome{128 + WTERMSIG(status), WTERMSIG(status)};
  return Outcome{WEXITSTATUS(status)};
}

}  // namespace waveprof::launch
