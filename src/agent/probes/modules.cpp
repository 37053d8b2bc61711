// The three ways in which a module gets its image: from the launcher as it is loaded, from its own
// rewritten file, or from a launcher that has attached.
//
// To ask for one, a process connects to the abstract socket WAVEPROF_PROBE_SOCKET and sends the
// module's path with a zero byte; an empty path is the program. The answer is the image, or
// nothing.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/guards.h"
#include "agent/probes/images.h"
#include "agent/probes/own_work.h"
#include "base/variables.h"

namespace waveprof::agent::probes {
namespace {

using namespace binary::patch;

struct KnownModule {
  uint64_t bias;
  bool is_loaded;
};

constinit KnownModule known[8192] = {};
constinit size_t known_count = 0;
constinit bool wants_libraries = false;

// The program may cancel this thread, and libc's wrappers would act on that.
bool receive(int socket, void* buffer, size_t bytes) {
  for (auto* next = static_cast<char*>(buffer); bytes > 0;) {
    const ssize_t count = syscall(SYS_read, socket, next, bytes);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    next += std::max<ssize_t>(count, 0);
    bytes -= std::max<ssize_t>(count, 0);
  }
  return true;
}

// Once the launcher is gone anyone can take its name, and the answer is code.
bool send_request(int socket, const char* path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string_view name = setting(variable::kProbeSocket);
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  ucred peer{};
  socklen_t peer_bytes = sizeof peer;
  return syscall(SYS_connect, socket, &address, offsetof(sockaddr_un, sun_path) + 1 + length) ==
             0 &&
         getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0) &&
         syscall(SYS_sendto, socket, path, std::strlen(path) + 1, MSG_NOSIGNAL, nullptr, 0) > 0;
}

void report_failure(std::string_view path, std::string_view reason) {
  FixedText<PATH_MAX> text;
  warn(text.add(path.empty() ? "the program" : path).add(" has no probes: ").add(reason).view());
  count_loss("uninstrumented_modules");
}

void install(int socket, const char* path, uint64_t bias) {
  ImageHeader header{};
  if (!send_request(socket, path)) return count_loss("uninstrumented_modules");
  if (!receive(socket, &header, sizeof header)) return;
  ImageHeader* image = map_near_module(header, bias);
  if (image == nullptr) return report_failure(path, "no memory is free within 2 GB of it");
  *image = header;
  if (!receive(socket, image + 1, header.bytes - sizeof header)) {
    return report_failure(path, "the launcher has gone");
  }
  if (!bind_image(*image, bias) ||
      !write_patches((*image)[image->patches], bias, shift_of(*image, bias))) {
    report_failure(path, "this system forbids changing code; rewrite the file with -o instead");
  }
  activate_image(*image, bias);
}

void ask_for_image(const char* name, uint64_t bias) {
  char path[PATH_MAX] = "";
  if (*name != '\0' && realpath(name, path) == nullptr) return;
  const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  install(connection, path, bias);
  syscall(SYS_close, connection);
}

int visit_module(dl_phdr_info* module, size_t /*bytes*/, void* /*unused*/) {
  KnownModule* entry = std::find_if(known, known + known_count, [&](const KnownModule& each) {
    return each.bias == module->dlpi_addr;
  });
  if (entry == std::end(known)) return 0;
  *entry = {module->dlpi_addr, true};
  if (entry != known + known_count) return 0;
  ++known_count;
  if (wants_libraries && *module->dlpi_name != '\0') ask_for_image(module->dlpi_name, entry->bias);
  return 0;
}

void on_modules_changed() {
  const OwnWork own;
  const KeptErrno kept;
  for (KnownModule& module : std::span(known, known_count)) module.is_loaded = false;
  dl_iterate_phdr(visit_module, nullptr);
  const auto is_gone = [](const KnownModule& module) {
    if (!module.is_loaded) forget_image(module.bias);
    return !module.is_loaded;
  };
  known_count = std::remove_if(known, known + known_count, is_gone) - known;
}

// The loader calls an empty function, for debuggers, after it maps libraries and before their
// constructors. Wrapping dlopen would come too late, and would change where it searches.
bool hook_loader() {
  constexpr std::string_view kEndBranch = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view kPaddingStarts = "\x0f\x66\x90\xcc";
  const auto* code = reinterpret_cast<const char*>(_r_debug.r_brk);
  if (code == nullptr || _r_debug.r_brk % 8 != 0) return false;
  const size_t last =
      std::string_view(code, kEndBranch.size()) == kEndBranch ? kEndBranch.size() : 0;
  const bool has_room = last > 0 || kPaddingStarts.find(code[1]) != std::string_view::npos;
  const int64_t distance =
      reinterpret_cast<uint64_t>(&on_modules_changed) - (_r_debug.r_brk + kNearJumpBytes);
  if (code[last] != '\xc3' || !has_room || distance != static_cast<int32_t>(distance)) return false;
  const Patch jump{_r_debug.r_brk, kNearJumpBytes, {kNearJump}};
  return write_patches({&jump, 1}, 0, distance);
}

void follow_loader() {
  if (known_count > 0) return;
  on_modules_changed();
  if (!hook_loader()) note("libraries that the program loads itself get no probes here");
}

void call_user_functions(const char* setting_name) {
  const char* names = setting(setting_name);
  for (const char* end = names; end != nullptr && *end != '\0'; names = end + 1) {
    end = strchrnul(names, ',');
    FixedText<512> name;
    if (void* function = dlsym(RTLD_DEFAULT, name.add({names, end}).c_str())) {
      reinterpret_cast<void (*)()>(function)();
    } else {
      warn(name.add(" is not defined by any loaded library").view());
    }
  }
}

[[gnu::constructor]] void on_load() {
  const KeptErrno kept;
  if (!active() || setting(variable::kProbeSocket) == nullptr) return;
  {
    const OwnWork own;
    ask_for_image("", _r_debug.r_map->l_addr);
    wants_libraries = number_setting(variable::kProbeLibraries, 0) != 0;
    if (wants_libraries) follow_loader();
  }
  call_user_functions(variable::kProbeInit);
}

[[gnu::destructor]] void on_exit() {
  call_user_functions(variable::kProbeFini);
}

}  // namespace
}  // namespace waveprof::agent::probes

using namespace waveprof::agent;
using namespace waveprof::agent::probes;

// For a rewritten file's own image.
extern "C" WAVEPROF_EXPORT void waveprof_probes_adopt(const void* header) {
  const auto* image = static_cast<const ImageHeader*>(header);
  const OwnWork own;
  if (image->version != kImageVersion) {
    return report_failure("a rewritten file", "another version of waveprof made it");
  }
  if (image->is_library != 0) follow_loader();
  activate_image(*image, reinterpret_cast<uint64_t>(image) - image->address);
}

// For a launcher that has attached: it reserves memory, writes the image there and has it bound.
// It writes the patches itself, while all threads are stopped, and then starts the recording.
extern "C" WAVEPROF_EXPORT ImageHeader* waveprof_probes_reserve(const ImageHeader* header,
                                                                uint64_t bias) {
  const KeptErrno kept;
  return map_near_module(*header, bias);
}

extern "C" WAVEPROF_EXPORT int waveprof_probes_bind(ImageHeader* image, uint64_t bias) {
  const OwnWork own;
  const KeptErrno kept;
  if (active()) return EBUSY;
  if (!bind_image(*image, bias)) return errno;
  return activate_image_later(*image, bias) ? 0 : ENOSPC;
}
