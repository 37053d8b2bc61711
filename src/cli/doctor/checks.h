// How a feature tells `doctor` what works on this machine: a file in this folder defines a
// function and a CheckRegistration.
#pragma once

#include <string>
#include <vector>

namespace waveprof::cli {

struct Check {
  enum class Result {
    kWorks,
    kLimited,  // works, with less than it could
    kAbsent,   // the hardware or software is not here, which is no fault
    kBroken,   // makes doctor fail
  };

  std::string topic;
  Result result;
  std::string detail;
  std::string fix;
};

struct Checkup {
  bool self_test = false;  // also record programs whose results are known
  std::vector<Check> checks;
};

struct CheckInfo {
  int order;
  void (*run)(Checkup& checkup);
};

std::vector<CheckInfo>& registered_checks();

struct CheckRegistration {
  CheckRegistration(int order, void (*run)(Checkup&)) {
    registered_checks().push_back({order, run});
  }
};

}  // namespace waveprof::cli
