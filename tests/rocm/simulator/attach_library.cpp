// A SIMULATED attach library, under its current names or, with OLDER, its first ones. In place of
// ptrace it leaves a request in the target's working folder.
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

namespace {

int ask(int pid, bool attach) {
  const std::string path = "/proc/" + std::to_string(pid) + "/cwd/attach-request";
  std::FILE* request = std::fopen((path + ".new").c_str(), "w");
  if (request == nullptr) return 1;
  for (char** variable = environ; attach && *variable != nullptr; ++variable) {
    if (std::strncmp(*variable, "ROCPROF", 7) == 0)
      std::fwrite(*variable, std::strlen(*variable) + 1, 1, request);
  }
  std::fclose(request);
  std::rename((path + ".new").c_str(), path.c_str());
  while (access(path.c_str(), F_OK) == 0) usleep(2000);
  return 0;
}

}  // namespace

extern "C" {
#ifdef OLDER
static int attached_pid = 0;
void attach(int pid) {
  ask(attached_pid = pid, true);
}
void detach() {
  ask(attached_pid, false);
}
#else
int rocattach_attach(int pid) {
  return ask(pid, true);
}
int rocattach_detach(int pid) {
  return ask(pid, false);
}
#endif
}
