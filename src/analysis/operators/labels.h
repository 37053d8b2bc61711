// Says what each kernel and copy is for. All work of one kernel that one operator launches, from
// one place and with one set of inputs, has one label, so the rest of the analysis adds up by
// label.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "analysis/operators/operator_model.h"
#include "analysis/operators/peaks.h"
#include "analysis/summary/busy_time.h"
#include "analysis/usage/usage.h"
#include "base/flat_index.h"
#include "model/by_id.h"
#include "model/events.h"

namespace waveprof::analysis {

enum class LabelId : uint32_t {};

// What does the work.
enum class Engine : uint8_t { kKernel, kFill, kDeviceCopy, kHostCopy, kCpu };

struct Label {
  // The one that the work counts under: the outermost that has a model, else the innermost.
  model::OperationId operation{};
  std::string_view operator_name;  // "" without an operator
  const OperatorWork* work = nullptr;
  const trace::Site* site = nullptr;
  model::StringId kernel{};  // or the kind of a copy
  KernelTraits traits;
  WorkClass work_class{};
  Engine engine{};
  bool is_backward = false;
  bool is_in_optimizer = false;
  model::DeviceId chip{};  // the first GPU of the kind that it ran on
  uint32_t place = 0;      // the same for work that the same place in the program launches
  uint32_t call_mark = 0;  // of model::OperatorMarks; with 0, each piece of work is a call

  // The same for all the kernels of one operator, or else of one name.
  using WorkKey = std::pair<model::OperationId, model::StringId>;
  WorkKey work_key() const { return {operation, has_operator() ? model::StringId{} : kernel}; }
  bool has_operator() const { return !operator_name.empty(); }
  // Whether the user can change its code. A library's kernel is known by its name or its operator.
  bool is_users_kernel() const {
    return engine == Engine::kKernel && !traits.is_library &&
           work_class != WorkClass::kCommunication && !operator_name.starts_with("aten::") &&
           operator_name != "cublasLtMatmul";
  }
  Busy busy() const {
    if (work_class == WorkClass::kCommunication) return Busy::kCommunication;
    const bool is_copy = engine == Engine::kDeviceCopy || engine == Engine::kHostCopy;
    return is_copy ? Busy::kCopy : Busy::kCompute;
  }
  bool starts_call(model::OperatorMarks marks) const {
    return call_mark == 0 || (marks & call_mark) != 0;
  }
};

inline bool is_collective(const Label& label) {
  return label.work_class == WorkClass::kCommunication;
}

class Labels {
 public:
  explicit Labels(model::Catalog& catalog) : catalog_(catalog) {}

  LabelId of(const model::Kernel& kernel) {
    return find({kernel.operation, kernel.name, chip_of(kernel.device), Engine::kKernel,
                 launcher_of(kernel)});
  }
  LabelId of(const model::Copy& copy);
  // A call of an operator that runs on the CPU.
  LabelId of(model::OperationId operation) {
    return find({.operation = operation, .engine = Engine::kCpu});
  }

  const Label& operator[](LabelId id) const { return labels_[model::index_of(id)]; }
  size_t size() const { return labels_.size(); }
  const model::Catalog& catalog() const { return catalog_; }
  // Null for a GPU whose peaks are not known.
  const Peaks* peaks_of(const Label& label) const;
  bool is_modelled(model::StringId operator_name);

  // `usage` is what is known of `ns` of the label's work.
  void add_usage(LabelId id, const Usage& usage, uint64_t ns);
  // What so much of its work uses. Empty without sampled counters.
  Usage usage_of(LabelId id, uint64_t ns) const;

 private:
  enum class Launcher : uint8_t { kOther, kOptimizer, kGraph };

  struct Key {
    model::OperationId operation{};
    model::StringId kernel{};
    model::DeviceId chip{};
    Engine engine{};
    Launcher launcher{};

    bool operator==(const Key&) const = default;
  };

  struct HashOfKey {
    size_t operator()(const Key& key) const {
      return (uint64_t{index_of(key.operation)} << 24) + index_of(key.kernel);
    }
  };

  LabelId find(const Key& key) {
    const auto [number, is_new] = numbers_.number(key);
    if (is_new) add(key);
    return LabelId{number};
  }

  model::DeviceId chip_of(model::DeviceId device) {
    model::DeviceId& chip = model::at_id(chip_of_device_, device);
    if (!is_set(chip) && is_set(device)) chip = first_of_its_kind(device);
    return chip;
  }

  Launcher launcher_of(const auto& work) {
    if (is_set(work.range) && is_optimizers_range(work.range)) return Launcher::kOptimizer;
    return work.graph != 0 ? Launcher::kGraph : Launcher::kOther;
  }

  void add(const Key& key);
  void add_operation(model::OperationId innermost, Label& label);
  model::DeviceId first_of_its_kind(model::DeviceId device);
  bool is_optimizers_range(model::ScopeId range);

  model::Catalog& catalog_;
  std::vector<Label> labels_;
  FlatIndex<Key, HashOfKey> numbers_;
  std::map<std::pair<model::StringId, model::StringId>, OperatorWork> works_;
  std::unordered_map<model::StringId, trace::Site> sites_;
  std::unordered_map<model::StringId, KernelTraits> traits_;
  std::map<std::tuple<model::StringId, model::StringId, uint32_t>, uint32_t> places_;
  std::vector<std::optional<bool>> is_modelled_;  // by name
  std::vector<uint8_t> is_optimizers_range_;
  std::set<uint32_t> optimizers_places_;
  std::vector<model::DeviceId> chip_of_device_;
  std::vector<model::DeviceId> chips_;
  mutable std::map<model::DeviceId, std::optional<Peaks>> peaks_;
  std::vector<std::pair<Usage, uint64_t>> usage_;
};

}  // namespace waveprof::analysis
