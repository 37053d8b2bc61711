// The folder that a profile fills, and the record of its progress that lets it resume.
#pragma once

#include <set>
#include <string>

namespace waveprof::launch {

class WorkloadFolder {
 public:
  // `identity` stands for everything that must be the same for passes to belong together. A folder
  // that has other content is an Error, unless `overwrite`; that removes only a workload's files,
  // and only once a pass has finished.
  WorkloadFolder(std::string path, const std::string& identity, bool overwrite);
  WorkloadFolder(const WorkloadFolder&) = delete;
  WorkloadFolder& operator=(const WorkloadFolder&) = delete;
  ~WorkloadFolder();

  bool has_finished(const std::string& pass) const { return finished_.contains(pass); }
  size_t finished_passes() const { return finished_.size(); }
  void finish_pass(const std::string& pass);
  void finish();

 private:
  void prepare(bool overwrite);
  std::string replaced_path() const;
  void bring_back_replaced() const;
  std::string progress_path() const;
  void write_progress() const;

  std::string path_;
  std::string identity_;
  std::set<std::string> finished_;
  int lock_ = -1;
};

}  // namespace waveprof::launch
