#include "agent/cuda/entities.h"

#include <map>
#include <mutex>
#include <tuple>

#include "agent/agent.h"

namespace waveprof::cuda {
namespace {

struct Entities {
  std::mutex mutex;
  std::map<uint32_t, model::DeviceId> devices;
  std::map<uint32_t, model::StreamId> streams;
  std::map<std::tuple<model::StringId, uint32_t, uint32_t>, model::SymbolId> symbols;
  std::map<model::SymbolId, uint32_t> local_bytes;
  std::map<uint32_t, uint64_t> reserved_dispatches;
  std::atomic<uint64_t> dispatches{0};
};

// Never destroyed: CUPTI delivers records while the process exits.
Entities& entities() {
  static auto* const instance = new Entities;
  return *instance;
}

template <class Ids, class Row>
typename Row::Id find_or_define(Ids& ids, const typename Ids::key_type& key, const Row& row) {
  auto& id = ids[key];
  if (!model::is_set(id)) id = agent::define(row);
  return id;
}

}  // namespace

model::DeviceId device_id(uint32_t ordinal) {
  const std::lock_guard lock(entities().mutex);
  return find_or_define(entities().devices, ordinal,
                        model::Device{.index = ordinal, .vendor = model::Vendor::kNvidia});
}

model::StreamId stream_id(uint32_t number) {
  const std::lock_guard lock(entities().mutex);
  return find_or_define(entities().streams, number, model::Stream{.number = number});
}

model::SymbolId symbol_id(std::string_view mangled_name, uint32_t registers,
                          uint32_t static_shared_bytes) {
  const model::StringId name = agent::intern(mangled_name);
  const std::lock_guard lock(entities().mutex);
  return find_or_define(entities().symbols, {name, registers, static_shared_bytes},
                        model::Symbol{.number = entities().symbols.size() + 1,
                                      .mangled_name = name,
                                      .vector_registers = registers,
                                      .static_shared_bytes = static_shared_bytes});
}

size_t symbol_count() {
  const std::lock_guard lock(entities().mutex);
  return entities().symbols.size();
}

void set_local_bytes(model::SymbolId symbol, uint32_t bytes) {
  const std::lock_guard lock(entities().mutex);
  entities().local_bytes[symbol] = bytes;
}

uint32_t local_bytes_of(model::SymbolId symbol) {
  const std::lock_guard lock(entities().mutex);
  return entities().local_bytes[symbol];
}

uint64_t next_dispatch() {
  return ++entities().dispatches;
}

uint64_t reserve_dispatch(uint32_t correlation) {
  const std::lock_guard lock(entities().mutex);
  return entities().reserved_dispatches[correlation] = next_dispatch();
}

uint64_t claim_dispatch(uint32_t correlation) {
  const std::lock_guard lock(entities().mutex);
  const auto reserved = entities().reserved_dispatches.extract(correlation);
  return reserved ? reserved.mapped() : next_dispatch();
}

}  // namespace waveprof::cuda
