// Says what each block of memory is for. All the blocks that one place in the program makes, with
// one operator, have one origin, so the rest of the analysis adds up by origin.
#pragma once

#include <map>
#include <vector>

#include "analysis/memory/memory_rows.h"
#include "base/flat_index.h"
#include "model/catalog.h"
#include "model/events.h"

namespace waveprof::analysis {

enum class MemoryUse : uint32_t { kOther, kParameters, kGradients, kOptimizerState, kActivations };
enum class OriginId : uint32_t {};

struct Origin {
  MemoryUse use{};
  model::StringId site{};
  model::StringId module_site{};  // of a parameter, whose module is not the one that made it
  model::StringId operator_name{};
  model::StackId stack{};
  model::StringId scope{};  // a range or a call, if nothing else is known

  auto operator<=>(const Origin&) const = default;
};

class Origins {
 public:
  explicit Origins(model::Catalog& catalog) : catalog_(catalog) { number({}); }

  OriginId of(const model::MemoryEvent& request);
  // The origin of a block that turns out to be a parameter of the module that `site` names.
  OriginId as_parameter(OriginId made_by, model::StringId site);

  const Origin& operator[](OriginId id) const { return origins_[model::index_of(id)]; }
  std::string_view operator_of(OriginId id) const { return catalog_[(*this)[id].operator_name]; }
  // Without bytes or blocks. Until name_of_owner() replaces it, its name is an operator, a function
  // or a range where no module or line is known, and else empty.
  MemoryOwner describe(OriginId id) const;

 private:
  struct Key {
    model::OperationId operation;
    model::StringId site;
    model::StackId stack;
    model::ScopeId scope;
    bool is_parameter;
    bool is_in_optimizer;
    bool is_of_driver;

    bool operator==(const Key&) const = default;
  };

  struct HashOfKey {
    size_t operator()(const Key& key) const {
      return (uint64_t{index_of(key.operation)} << 40) + (uint64_t{index_of(key.site)} << 20) +
             index_of(key.stack) + index_of(key.scope);
    }
  };

  OriginId number(const Origin& origin);
  Origin work_out(const Key& key);
  bool is_in_optimizer(model::ScopeId range);
  model::StringId name_of(model::ScopeId scope);
  void describe_stack(model::StackId stack, MemoryOwner& owner) const;

  model::Catalog& catalog_;
  FlatIndex<Key, HashOfKey> keys_;
  std::vector<OriginId> of_key_;
  std::map<Origin, OriginId> ids_;
  std::vector<Origin> origins_;
  std::vector<bool> is_in_optimizer_{false};  // by range
};

// "activations of layers.*.mlp (model.py:40, from train.py:12)"
std::string name_of_owner(const MemoryOwner& owner);
// A deep module's path without its start, which says least.
std::string end_of_module_path(std::string_view path);

inline constexpr char kOtherMemory[] = "other";
inline constexpr char kUnrecordedMemory[] = "not recorded";

}  // namespace waveprof::analysis
