// Java's frames. All of HotSpot's generated code lies in "blobs" in its code heaps. A compiled
// method's blob gives its method and the size of its frame, so it needs no frame pointer. The
// interpreter keeps one, and has the method in its frame.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "binary/stacks/hotspot_tables.h"
#include "binary/stacks/managed_runtime.h"

namespace waveprof::binary {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr size_t kMostKnown = 1 << 16;
// Below the frame pointer of an interpreted frame.
constexpr uint64_t kCallersStackPointer = 1 * kWord;
constexpr uint64_t kInterpretedMethod = 3 * kWord;

struct Layout {
  explicit Layout(HotSpotTables& tables)
      : heaps(tables.optional({"CodeCache::_heaps"})),
        only_heap(tables.optional({"CodeCache::_heap"})),
        array_length(tables.required({"GrowableArrayBase::_len", "GenericGrowableArray::_len"})),
        array_data(tables.required({"GrowableArray<int>::_data"})),
        heap_memory(tables.required({"CodeHeap::_memory"})),
        heap_segments(tables.required({"CodeHeap::_segmap"})),
        heap_segment_bits(tables.required({"CodeHeap::_log2_segment_size"})),
        space_low(tables.required({"VirtualSpace::_low"})),
        space_high(tables.required({"VirtualSpace::_high"})),
        block_is_used(tables.required({"HeapBlock::Header::_used"})),
        block_bytes(tables.required({"HeapBlock"})),
        blob_name(tables.required({"CodeBlob::_name"})),
        blob_frame_words(tables.required({"CodeBlob::_frame_size"})),
        blob_prologue_bytes(tables.required({"CodeBlob::_frame_complete_offset"})),
        blob_code(tables.optional({"CodeBlob::_code_begin"})),
        blob_code_offset(tables.optional({"CodeBlob::_code_offset"})),
        blob_method(tables.required({"nmethod::_method", "CompiledMethod::_method"})),
        method_facts(tables.required({"Method::_constMethod"})),
        method_pool(tables.required({"ConstMethod::_constants"})),
        method_name_index(tables.required({"ConstMethod::_name_index"})),
        pool_class(tables.required({"ConstantPool::_pool_holder"})),
        pool_bytes(tables.required({"ConstantPool"})),
        class_name(tables.required({"Klass::_name"})),
        symbol_length(tables.required({"Symbol::_length"})),
        symbol_text(tables.required({"Symbol::_body"})) {}

  uint64_t heaps;  // Java 8 has only one
  uint64_t only_heap;
  uint64_t array_length;
  uint64_t array_data;
  uint64_t heap_memory;
  uint64_t heap_segments;
  uint64_t heap_segment_bits;
  uint64_t space_low;
  uint64_t space_high;
  uint64_t block_is_used;
  uint64_t block_bytes;
  uint64_t blob_name;
  uint64_t blob_frame_words;
  uint64_t blob_prologue_bytes;
  uint64_t blob_code;  // a version has one of these two
  uint64_t blob_code_offset;
  uint64_t blob_method;
  uint64_t method_facts;
  uint64_t method_pool;
  uint64_t method_name_index;
  uint64_t pool_class;
  uint64_t pool_bytes;
  uint64_t class_name;
  uint64_t symbol_length;
  uint64_t symbol_text;
};

class HotSpot final : public ManagedRuntime {
 public:
  HotSpot(const ElfFile& file, uint64_t bias, ProcessMemory& memory)
      : file_(file), bias_(bias), memory_(memory) {}

  bool step(Registers& registers, bool was_interrupted, ProcessMemory& stack) override {
    const uint64_t blob = blob_at(registers.pc() - (was_interrupted ? 0 : 1));
    if (blob == 0) return false;
    const uint64_t sp = registers.sp();
    const uint64_t frame = registers.get(kRbp).value_or(0);
    // A word is the return address if it leads into generated code, as all Java calls come from it.
    const auto returns_from = [&](uint64_t slot, bool has_saved_frame_pointer) {
      if (slot < sp || blob_at(stack.at(slot) - 1) == 0) return false;
      if (has_saved_frame_pointer) registers.set(kRbp, stack.at(slot - kWord));
      registers.set(kRip, stack.at(slot));
      registers.set(kRsp, slot + kWord);
      return true;
    };
    if (name_of(blob) == kInterpreter) {
      if (!returns_from(frame + kWord, true)) return false;
      // Arguments may have been added to a compiled caller's frame.
      registers.set(kRsp, std::max(registers.sp(), stack.at(frame - kCallersStackPointer)));
      return true;
    }
    const auto words = memory_.at<int32_t>(blob + layout_->blob_frame_words);
    const bool may_lack_frame = was_interrupted && (words <= 0 || is_at_edge(blob, registers.pc()));
    if (may_lack_frame && (returns_from(sp, false) || returns_from(sp + kWord, true))) return true;
    return returns_from(words > 0 ? sp + (words - 1) * kWord : frame + kWord, true);
  }

  const ManagedFunction* function_of(const NativeStack& frames, size_t index,
                                     const Registers& /*innermost*/,
                                     ProcessMemory& stack) override {
    const NativeFrame& frame = frames.frames[index];
    const uint64_t blob = frame.is_generated ? blob_at(frame.address) : 0;
    if (blob == 0) return nullptr;
    const std::string& kind = name_of(blob);
    uint64_t method = 0;
    if (kind == kInterpreter) method = stack.at(frame.frame_pointer - kInterpretedMethod);
    if (kind.ends_with("nmethod")) method = memory_.at(blob + layout_->blob_method);
    if (const ManagedFunction* function = method != 0 ? describe(method) : nullptr) return function;
    stub_.name = "[" + kind + "]";
    return kind.empty() ? nullptr : &stub_;
  }

  std::string_view problem() const override {
    return has_read_tables_ && !layout_
               ? "its version of HotSpot is not known. Add -XX:+UnlockDiagnosticVMOptions "
                 "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
               : "";
  }

 private:
  static constexpr std::string_view kInterpreter = "Interpreter";

  // A method's address is used again once its class is unloaded, so its name's is checked too.
  struct KnownMethod {
    uint64_t name = 0;
    uint64_t holder = 0;
    ManagedFunction function;
  };

  // The tables are filled in as the library starts, so they are read once it has generated code.
  bool knows_layout() {
    if (!has_read_tables_) {
      has_read_tables_ = true;
      HotSpotTables tables(file_, bias_, memory_);
      layout_.emplace(tables);
      if (!tables.has_all_required()) layout_.reset();
    }
    return layout_.has_value();
  }

  uint64_t blob_at(uint64_t address) {
    constexpr int kMostHeaps = 8;
    if (!knows_layout()) return 0;
    if (layout_->heaps == 0) return blob_in(memory_.at(layout_->only_heap), address);
    const uint64_t array = memory_.at(layout_->heaps);
    const int count = std::min(memory_.at<int32_t>(array + layout_->array_length), kMostHeaps);
    const uint64_t heaps = memory_.at(array + layout_->array_data);
    for (int index = 0; index < count; ++index) {
      if (const uint64_t blob = blob_in(memory_.at(heaps + index * kWord), address)) return blob;
    }
    return 0;
  }

  // A heap has a byte for each of its segments, which says how far back to look for the first one
  // of that block.
  uint64_t blob_in(uint64_t heap, uint64_t address) {
    constexpr uint8_t kFree = 0xff;
    constexpr int kMostHops = 4096;
    const uint64_t low = memory_.at(heap + layout_->heap_memory + layout_->space_low);
    const uint64_t high = memory_.at(heap + layout_->heap_memory + layout_->space_high);
    if (address < low || address >= high) return 0;
    const uint64_t segments = memory_.at(heap + layout_->heap_segments + layout_->space_low);
    const uint32_t bits = memory_.at<uint32_t>(heap + layout_->heap_segment_bits) % 32;
    uint64_t segment = (address - low) >> bits;
    for (int hops = 0; hops < kMostHops; ++hops) {
      const auto back = memory_.at<uint8_t>(segments + segment);
      if (back == kFree || back > segment) return 0;
      segment -= back;
      if (back != 0) continue;
      const uint64_t block = low + (segment << bits);
      const bool is_used = memory_.at<uint8_t>(block + layout_->block_is_used) != 0;
      return is_used ? block + layout_->block_bytes : 0;
    }
    return 0;
  }

  const std::string& name_of(uint64_t blob) {
    if (blob_names_.size() == kMostKnown) blob_names_.clear();
    const auto [entry, is_new] = blob_names_.try_emplace(memory_.at(blob + layout_->blob_name));
    if (is_new) entry->second = memory_.text_at(entry->first);
    return entry->second;
  }

  // Whether the method is still building its frame, or has given it up.
  bool is_at_edge(uint64_t blob, uint64_t pc) {
    const uint64_t code = layout_->blob_code != 0
                              ? memory_.at(blob + layout_->blob_code)
                              : blob + memory_.at<uint32_t>(blob + layout_->blob_code_offset);
    if (pc < code + memory_.at<int16_t>(blob + layout_->blob_prologue_bytes)) return true;
    // After `pop rbp` comes at most a check for a safepoint, and then `ret`.
    constexpr uint8_t kPopRbp = 0x5d;
    constexpr uint8_t kReturn = 0xc3;
    constexpr size_t kReach = 14;
    const auto near = memory_.at<std::array<uint8_t, 2 * kReach + 1>>(pc - kReach);
    return std::ranges::count(std::span(near).first(kReach + 1), kPopRbp) > 0 &&
           std::ranges::count(std::span(near).last(kReach + 1), kReturn) > 0;
  }

  // "" for what cannot be a name.
  std::string text_of(uint64_t symbol) {
    constexpr uint16_t kLongest = 1024;
    const auto length = memory_.at<uint16_t>(symbol + layout_->symbol_length);
    std::string text(length <= kLongest ? length : 0, '\0');
    const bool is_text =
        memory_.read(symbol + layout_->symbol_text, text.data(), text.size()) &&
        std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; });
    return is_text ? text : "";
  }

  const ManagedFunction* describe(uint64_t method) {
    const uint64_t facts = memory_.at(method + layout_->method_facts);
    const uint64_t pool = memory_.at(facts + layout_->method_pool);
    const auto index = memory_.at<uint16_t>(facts + layout_->method_name_index);
    const uint64_t name = memory_.at(pool + layout_->pool_bytes + index * kWord);
    const uint64_t holder = memory_.at(pool + layout_->pool_class);
    if (name == 0 || holder == 0) return nullptr;
    if (methods_.size() == kMostKnown) methods_.clear();
    KnownMethod& known = methods_[method];
    if (known.name != name || known.holder != holder) {
      std::string class_name = text_of(memory_.at(holder + layout_->class_name));
      const std::string method_name = text_of(name);
      if (class_name.empty() || method_name.empty()) return nullptr;
      std::ranges::replace(class_name, '/', '.');
      known = {name, holder, {class_name + "." + method_name}};
    }
    return &known.function;
  }

  const ElfFile& file_;
  uint64_t bias_;
  ProcessMemory& memory_;
  bool has_read_tables_ = false;
  std::optional<Layout> layout_;
  std::unordered_map<uint64_t, std::string> blob_names_;
  std::unordered_map<uint64_t, KnownMethod> methods_;
  ManagedFunction stub_;
};

}  // namespace

std::unique_ptr<ManagedRuntime> make_hotspot(const ElfFile& file, uint64_t bias,
                                             ProcessMemory& memory) {
  return std::make_unique<HotSpot>(file, bias, memory);
}

}  // namespace waveprof::binary
