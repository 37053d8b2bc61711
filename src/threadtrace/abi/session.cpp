#include "threadtrace/abi/session.h"

#include <algorithm>

namespace waveprof::threadtrace::abi {
namespace {

constexpr size_t kLongestText = 1 << 16;
constexpr size_t kChunksRemembered = 4096;

// Events and dispatches alone. A chunk does not know what time it is.
class Scanner : public Listener {
 public:
  explicit Scanner(const Receiver& receiver) : receiver_(receiver) {}

  void on_event(const Event& event) override {
    send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT, event);
  }
  void on_dispatch(const Dispatch& dispatch) override {
    send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH, dispatch);
  }

 private:
  void send(RecordType type, auto record) {
    record.time = 0;
    receiver_.send(type, &record, 1);
  }

  const Receiver& receiver_;
};

}  // namespace

void Session::load(uint64_t id, uint64_t address, uint64_t size, std::string_view image) {
  const std::string name = fmt::format("code object {}", id);
  const binary::amdgpu::CodeObject checked(binary::ElfFile(image, name));
  program_.remove(id);
  program_.add_code_object(
      id, [copy = std::string(image), name] { return binary::ElfFile(copy, name); });
  program_.set_load_range(id, address, size);
}

// Records keep the addresses of the trace, as with AMD's library; only look-ups are translated.
Pc Session::in_program(Pc pc) {
  return pc.code_object_id == 0 ? program_.locate(pc.address) : pc;
}

std::optional<InstructionText> Session::fetch(Pc pc) {
  if (instructions.function == nullptr) return program_.fetch(in_program(pc));
  std::string text(256, '\0');
  uint64_t length = text.size();
  uint64_t size = 0;
  Status status = instructions.function(text.data(), &size, &length, pc, instructions.userdata);
  if (status == ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES &&
      length < kLongestText) {
    text.resize(++length);
    status = instructions.function(text.data(), &size, &length, pc, instructions.userdata);
  }
  if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS) return std::nullopt;
  text.resize(std::min<size_t>({length, text.size(), text.find('\0')}));
  return InstructionText{std::move(text), static_cast<uint32_t>(size)};
}

void Session::parse_one(std::string_view stream, const Receiver& receiver) {
  const uintptr_t generation = read_header(stream).generation;
  receiver.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP, reinterpret_cast<void*>(generation),
                0);
  Delivery delivery(
      receiver, [this](Pc kernel) { return program_.funcmap(in_program(kernel).code_object_id); });
  const bool wants_waves = receiver.filter.wanted[ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE];
  const DecodeOptions options{
      wants_waves ? DecodeOptions::Waves::kWhole : DecodeOptions::Waves::kNone,
      Convention::kSplitMessages};
  delivery.finish(decode_stream(stream, *this, delivery, options));
}

// A piece that starts as the stream before it did is a new stream; any other continues that one.
void Session::parse(std::string_view stream, const Receiver& receiver) {
  if (streams.function == nullptr) return parse_one(stream, receiver);
  std::string gathered;
  uint8_t* bytes = nullptr;
  uint64_t size = 0;
  while (streams.function(&bytes, &size, streams.userdata) != 0 && bytes != nullptr && size > 0) {
    const std::string_view piece(reinterpret_cast<const char*>(bytes), size);
    if (gathered.size() >= StreamHeader::kSize && piece.size() >= StreamHeader::kSize &&
        piece.starts_with(std::string_view(gathered).substr(0, 2))) {
      parse_one(std::exchange(gathered, {}), receiver);
    }
    gathered += piece;
  }
  if (!gathered.empty()) parse_one(gathered, receiver);
}

ChunkStart Session::start_of(uint64_t chunk_index, std::string_view chunk) const {
  if (chunk_index == 0) return first_chunk(chunk);
  const auto known = chunk_starts_.find(chunk_index);
  if (known == chunk_starts_.end())
    throw Stop{ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT};
  return known->second;
}

void Session::scan(uint64_t chunk_index, std::string_view chunk, const Receiver& receiver) {
  Scanner scanner(receiver);
  chunk_starts_.insert_or_assign(chunk_index + 1,
                                 scan_chunk(start_of(chunk_index, chunk), chunk, scanner));
  chunk_starts_.erase(chunk_index - kChunksRemembered);
}

std::string Session::cut(uint64_t chunk_index, std::string_view chunk, uint64_t begin,
                         uint64_t end) const {
  return cut_stream(start_of(chunk_index, chunk), chunk, begin, end);
}

}  // namespace waveprof::threadtrace::abi
