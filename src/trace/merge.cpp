#include "trace/merge.h"

#include "formats/rocpd/writer.h"

namespace waveprof::trace {

RocpdInputs::RocpdInputs(const Recording& recording) {
  const bool is_changed = recording.selection().changes_anything() || recording.joins_passes();
  for (const Input& input : recording.files()) {
    (input.is("rocpd") && !is_changed ? databases : others).push_back(input);
  }
}

Catalog merge_inputs(Recording& recording, const std::string& path) {
  RocpdInputs inputs(recording);
  RocpdWriter writer(path);
  for (const Input& input : inputs.databases) {
    writer.add_database(*input.open_database(), input.readable_path);
  }
  Store store;
  if (!inputs.others.empty()) {
    store = recording.part(std::move(inputs.others)).load();
    writer.add(split_by_process(store));
  }
  writer.commit();
  return std::move(store.catalog);
}

}  // namespace waveprof::trace
