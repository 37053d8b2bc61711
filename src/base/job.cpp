#include "base/job.h"

#include <sys/utsname.h>

namespace waveprof {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace waveprof
