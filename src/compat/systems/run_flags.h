#pragma once

#include <optional>
#include <string>

#include "compat/systems/preset_flags.h"
#include "compat/systems/setting_flags.h"

namespace waveprof::compat {

// The flags of rocprof-sys-run and rocprof-sys-sample.
class RunFlags {
 public:
  using Words = Options::Words;

  void declare(Options& options, bool is_sample);
  // After parsing: the flags over the environment and the config files.
  Settings load();

  PresetFlags presets;
  std::string launcher;  // a pattern of the word that a launcher's own arguments end at
  std::optional<std::string> hsa_interrupt;

 private:
  void declare_general(Options& options, SettingFlags& flags);
  void declare_tracing(Options& options, SettingFlags& flags);
  void declare_sampling(Options& options, SettingFlags& flags, bool is_sample);
  void set_unless_flagged(const Words& names, const std::string& value);
  void apply_backends();

  Settings settings_;
  Words config_files_;
  Words included_;
  Words excluded_;
  std::optional<std::string> wait_;
  std::optional<std::string> duration_;
  std::optional<bool> trace_;
  std::optional<bool> call_graphs_;
  std::optional<bool> flat_graphs_;
  std::optional<bool> host_;
  std::optional<bool> device_;
  bool has_output_formats_ = false;
  bool fork_ = false;
};

}  // namespace waveprof::compat
