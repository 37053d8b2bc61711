#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "capture/launch_file.h"
#include "launch/recording.h"

namespace waveprof::launch {

// A folder named after the program that holds no other run's capture, as far as can be told
// without the launchers of a job talking to each other. With `reuse`, it is the first run's.
std::string default_folder(const std::string& program, bool reuse = false);

// In a folder that was made for a capture. It keeps git, run by the program too, off the capture.
inline constexpr char kGitIgnore[] = ".gitignore";

// Whether mapped files there are slow, or lose what a killed process wrote.
bool is_network_folder(const std::string& folder);

// One launcher's share of a capture's folder. Making it throws if another run has that share.
class CaptureFolder {
 public:
  explicit CaptureFolder(const Plan& plan);
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;
  ~CaptureFolder();

  uint64_t launch_id() const { return launch_id_; }
  const capture::LaunchFile& launch_file() const { return launch_file_; }
  // Where parts are written while the target runs.
  const std::string& working_folder() const;
  // For a part of the launcher's own. `process` stands where an agent's has the process's id.
  std::string part_stem(std::string_view process, uint32_t number) const;
  // The `.head` files of this launch, oldest first.
  std::vector<std::string> raw_parts() const;

  // For --overwrite, once the new run has started.
  void remove_replaced() const;
  // For processes that close their parts by themselves, and go on. It gives up after some seconds.
  void wait_for_parts_to_close() const;
  // Compacts the parts whose processes have ended, and brings everything over from staging.
  void finish(const CaptureReader& reader = {}) const;
  // For a target that never ran.
  void discard() const;

 private:
  void claim(const Plan& plan);
  void list_parts() const;
  void move_from_staging() const;

  std::string folder_;
  uint64_t launch_id_ = 0;
  capture::LaunchFile launch_file_;
  int lock_ = -1;                      // on the launch file; it tells others that we still run
  std::vector<std::string> replaced_;  // launch files
};

}  // namespace waveprof::launch
