#include "launch/gpu_sampling/sampler_watcher.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>

#include "base/error.h"
#include "capture/raw_layout.h"
#include "launch/gpu_sampling/sampler_process.h"

namespace waveprof::launch {
namespace {

using capture::SamplingBoard;
using State = SamplingBoard::State;

constexpr uint64_t kLookAtBoardNs = 20'000'000;
// At its low priority, a sampler needs seconds to finish its part on a machine that is full.
constexpr int kPatienceMs = 15'000;
// A process's own parts are numbered from 0, one for each program that it runs.
constexpr uint32_t kFirstPartNumber = 1'000'000;

class SamplerProcess {
 public:
  SamplerProcess(std::string part_path, const SamplerOrder& order, int board)
      : slot(order.slot), part_path_(std::move(part_path)) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
      failure = std::strerror(errno);
      return;
    }
    socket = sockets[0];
    send(socket, &order, sizeof order, MSG_NOSIGNAL);
    if (const int error = spawn(sockets[1], board)) failure = std::strerror(error);
    close(sockets[1]);
  }
  SamplerProcess(const SamplerProcess&) = delete;
  SamplerProcess& operator=(const SamplerProcess&) = delete;
  ~SamplerProcess() { close(socket); }

  // Takes in its messages. False once it has said all.
  bool listen(int patience_ms) {
    pollfd readable{socket, POLLIN, 0};
    while (socket >= 0 && ::poll(&readable, 1, patience_ms) > 0) {
      char text[1024];
      const ssize_t size = recv(socket, text, sizeof text, 0);
      if (size <= 0) return false;
      const std::string_view message(text, size);
      has_started |= message == kSamplerHasStarted;
      if (message != kSamplerHasStarted) failure = message;
    }
    return socket >= 0;
  }

  // A sampler says that it has started before it looks at its socket. So either that is heard here,
  // or it makes no part.
  void ask_to_end() {
    shutdown(socket, SHUT_WR);
    listen(0);
  }

  void await_part() {
    if (pid_ != 0 && (!has_started || listen(kPatienceMs))) kill(pid_, SIGKILL);
  }

  void reap(bool waits) {
    if (pid_ != 0 && waitpid(pid_, nullptr, waits ? 0 : WNOHANG) != 0) pid_ = 0;
  }

  uint32_t slot;
  int socket = -1;
  bool has_started = false;
  std::string failure;

 private:
  // It has a session of its own and takes no signals, so that it outlasts whatever ends the
  // program.
  int spawn(int its_socket, int board) {
    // Either may have the number that the other is to get.
    const int high_socket = fcntl(its_socket, F_DUPFD_CLOEXEC, kSamplersBoard + 1);
    const int high_board = fcntl(board, F_DUPFD_CLOEXEC, kSamplersBoard + 1);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, high_socket, kSamplersSocket);
    posix_spawn_file_actions_adddup2(&files, high_board, kSamplersBoard);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    }
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    std::string name = kGpuSamplerName;
    char* words[] = {name.data(), part_path_.data(), nullptr};
    const int error = posix_spawn(&pid_, "/proc/self/exe", &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(high_socket);
    close(high_board);
    return error;
  }

  std::string part_path_;
  pid_t pid_ = 0;
};

class SamplerWatcher final : public Watcher {
 public:
  SamplerWatcher(HostRun& run, SamplingBoard& board)
      : run_(run), request_(run.plan.gpu_sampling), board_(board) {
    board.is_on = true;
    board.programs_wait = request_.was_asked_for;
  }

  void start(Observation& /*observation*/, uint32_t /*pid*/) override {}

  uint64_t poll(Observation& observation) override {
    for (; seen_ < SamplingBoard::kMostGpus && board_.slots[seen_].state != State::kEmpty;
         ++seen_) {
      start_sampler(seen_);
    }
    if (board_.is_wanted_elsewhere && !samplers_.empty()) {
      observation.catalog().add_note(
          "the program ran a profiler of its own, so the GPU's counters were not sampled from then "
          "on");
      end_all(true);
    }
    std::erase_if(samplers_, [this](SamplerProcess& sampler) {
      if (sampler.listen(0)) return false;
      sampler.reap(true);
      retire(sampler);
      return true;
    });
    return kLookAtBoardNs;
  }

  void finish(Observation& /*observation*/) override {
    board_.is_on = false;
    end_all(false);
  }

 private:
  void start_sampler(uint32_t slot) {
    ++board_.samplers;
    if (board_.is_wanted_elsewhere) {
      board_.slots[slot].state = State::kAnswered;
      --board_.samplers;
      return;
    }
    const std::string process = std::to_string(board_.slots[slot].gpu.pid);
    samplers_.emplace_back(
        run_.folder.part_stem(process, kFirstPartNumber + slot) + capture::kPackedSuffix,
        SamplerOrder{run_.folder.launch_id(), run_.launched, request_.interval_ns, run_.plan.pass,
                     slot},
        run_.reports.board_file());
  }

  void end_all(bool waits_for_counters) {
    for (SamplerProcess& sampler : samplers_) sampler.ask_to_end();
    for (SamplerProcess& sampler : samplers_) {
      sampler.await_part();
      sampler.reap(waits_for_counters);
      retire(sampler);
    }
    samplers_.clear();
  }

  // Those who did not ask for counters learn from `doctor` why there are none.
  void retire(const SamplerProcess& sampler) {
    if (request_.was_asked_for && !sampler.failure.empty()) {
      warn("the counters of GPU {} are not sampled: {}", board_.slots[sampler.slot].gpu.index,
           sampler.failure);
    }
    board_.slots[sampler.slot].state = State::kAnswered;
    --board_.samplers;
  }

  HostRun& run_;
  GpuSampling request_;
  SamplingBoard& board_;
  uint32_t seen_ = 0;
  std::list<SamplerProcess> samplers_;
};

}  // namespace

std::shared_ptr<Watcher> make_gpu_sampler_watcher(HostRun& run) {
  capture::NoticeBoard* board = run.reports.board();
  if (!run.plan.gpu_sampling.is_on || board == nullptr) return nullptr;
  return std::make_shared<SamplerWatcher>(run, board->sampling);
}

}  // namespace waveprof::launch
