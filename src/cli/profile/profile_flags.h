#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/options.h"
#include "launch/profile/request.h"

namespace waveprof::cli {

struct ProfileFlags {
  void declare(Options& options);
  // Checks what needs no GPU, and completes `request` but for its folder.
  void check();

  launch::ProfileRequest request;
  std::string folder_pattern;
  std::optional<uint32_t> device;
  std::string architecture;
  std::string config_folder;
  std::string roofline_types = "FP32";  // as they stand in the name of the roofline's file
  bool dry_run = false;
  bool bench_only = false;

  bool list_sets = false;
  bool list_available_metrics = false;
  bool show_specs = false;
  bool show_version = false;
  std::string list_metrics_of;
  std::string list_blocks_of;

 private:
  void declare_selection(Options& options);
  void declare_collection(Options& options);
  void declare_listings(Options& options);
  void declare_retired(Options& options);
  void check_experimental_blocks();
  void check_attach() const;

  std::vector<std::string> kernels_;
  launch::Sampling sampling_;
  bool experimental_ = false;
  bool pc_sampling_ = false;
  bool memory_bandwidth_ = false;
};

}  // namespace waveprof::cli
