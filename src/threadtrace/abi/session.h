// What a handle of the C interface stands for. One thread at a time may use it.
#pragma once

#include <map>
#include <string_view>

#include "threadtrace/abi/delivery.h"
#include "threadtrace/chunks.h"
#include "threadtrace/program.h"

namespace waveprof::threadtrace::abi {

template <class Function>
struct Callback {
  Function function = nullptr;
  void* userdata = nullptr;
};

class Session : private InstructionSource {
 public:
  Callback<rocprof_trace_decoder_isa_callback_t> instructions;
  Callback<rocprof_trace_decoder_se_data_callback_t> streams;
  Filter filter;

  void load(uint64_t id, uint64_t address, uint64_t size, std::string_view image);
  bool unload(uint64_t id) { return program_.remove(id); }
  void parse(std::string_view stream, const Receiver& receiver);
  void scan(uint64_t chunk_index, std::string_view chunk, const Receiver& receiver);
  std::string cut(uint64_t chunk_index, std::string_view chunk, uint64_t begin, uint64_t end) const;

 private:
  std::optional<InstructionText> fetch(Pc pc) override;
  Pc in_program(Pc pc);
  void parse_one(std::string_view stream, const Receiver& receiver);
  ChunkStart start_of(uint64_t chunk_index, std::string_view chunk) const;

  Program program_;
  std::map<uint64_t, ChunkStart> chunk_starts_;
};

}  // namespace waveprof::threadtrace::abi
