#include "base/job.h"

#include <sys/utsname.h>

#include "base/text.h"

namespace waveprof {

JobPlace job_place() {
  for (const RankVariables& names : kRankVariables) {
    if (const auto rank = parse_unsigned(environment(names.rank))) {
      const uint64_t size = parse_unsigned(environment(names.size)).value_or(1);
      return {static_cast<int>(*rank), static_cast<int>(size)};
    }
  }
  return {};
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace waveprof
