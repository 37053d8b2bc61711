// How operators, modules and lines are named in sentences and tables.
#pragma once

#include <map>
#include <string>

#include "analysis/operators/labels.h"

namespace waveprof::analysis {

// "layers.3.mlp" gives "layers.*.mlp", so that a model's like layers have one name.
std::string without_layer_numbers(std::string_view module);

// "[8,512] [512,64] bfloat16": the first few tensors. Empty if they are not known.
std::string describe_inputs(const trace::Arguments& arguments);

// "612 TFLOP/s"
std::string format_flop_rate(double flops_per_ns);

// The operator's name, or else the kernel's.
std::string name_of_work(const Label& label, const model::Catalog& catalog);

// Finds where in the program most of some time comes from.
class Places {
 public:
  void add(const trace::Site& site, uint64_t ns);

  // Its module, with a "*" where it stands for several, or else its line. May be empty.
  std::string subject() const;
  // " in layers.*.mlp (MLP, model.py:40, from train.py:12)". Empty if no site was known.
  std::string in_words() const;

 private:
  struct Group {
    uint64_t ns = 0;
    std::string module;  // the only one, or their common name
    std::map<const trace::Site*, uint64_t> sites;
  };
  const Group* heaviest() const;

  std::map<std::pair<std::string, std::string>, Group> groups_;
  std::map<const trace::Site*, Group*> group_of_;
};

}  // namespace waveprof::analysis
