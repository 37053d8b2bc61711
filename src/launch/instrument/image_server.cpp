// Gives a launched program its probe images as it loads modules. agent/probes/modules.cpp asks.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "base/error.h"
#include "launch/instrument/instrumenter.h"

namespace waveprof::launch {
namespace {

class ImageServer : public Watcher {
 public:
  explicit ImageServer(Instrumenter& instrumenter)
      : instrumenter_(instrumenter),
        socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    // With no name given, the kernel picks a free abstract one.
    sockaddr_un address{.sun_family = AF_UNIX};
    auto* general = reinterpret_cast<sockaddr*>(&address);
    socklen_t bytes = sizeof address;
    if (bind(socket_, general, sizeof address.sun_family) != 0 || listen(socket_, SOMAXCONN) != 0 ||
        getsockname(socket_, general, &bytes) != 0) {
      fail_errno("open", "a socket for the program's probes");
    }
    name = address.sun_path + 1;
  }
  ~ImageServer() override { close(socket_); }

  void start(Observation& /*observation*/, uint32_t /*pid*/) override {}
  std::vector<int> descriptors() const override { return {socket_}; }

  uint64_t poll(Observation& /*observation*/) override {
    for (int client = 0; (client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      answer(client);
      close(client);
    }
    return ~uint64_t{0};
  }

  // Processes that outlive the program must not wait for an answer.
  void finish(Observation& observation) override {
    close(std::exchange(socket_, -1));
    for (const std::string& warning : instrumenter_.warnings()) {
      observation.catalog().add_note(warning);
      observation.catalog().count_loss("uninstrumented_modules");
    }
  }

  std::string name;

 private:
  void answer(int client) {
    ucred peer{};
    socklen_t peer_bytes = sizeof peer;
    getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes);
    // Other programs that ours starts inherit the socket's name, but were not asked for.
    if (!instrumenter_.is_program(fmt::format("/proc/{}/exe", peer.pid))) return;
    if (peer.uid != geteuid() && geteuid() != 0) return;
    char path[PATH_MAX + 1] = "";
    if (read(client, path, PATH_MAX) <= 0) return;
    const binary::patch::ModulePlan* plan =
        *path == '\0' ? &instrumenter_.program() : instrumenter_.plan_library(path, path);
    if (plan == nullptr) return;
    for (std::string_view rest = plan->image; !rest.empty();) {
      const ssize_t sent = send(client, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0) return;
      rest.remove_prefix(sent);
    }
  }

  Instrumenter& instrumenter_;
  int socket_;
};

}  // namespace

void instrument_at_launch(Instrumenter& instrumenter, Plan& plan) {
  const auto server = std::make_shared<ImageServer>(instrumenter);
  plan.probes = {.socket = server->name, .in_libraries = instrumenter.wants_libraries()};
  plan.watchers.push_back(server);
}

}  // namespace waveprof::launch
