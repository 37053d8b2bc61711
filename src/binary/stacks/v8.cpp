// JavaScript's frames in Node. Each holds its function, whether it is interpreted or compiled, and
// Node exports the layout of V8's objects for debuggers, as constants named v8dbg_*.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "binary/stacks/managed_runtime.h"

namespace waveprof::binary {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr size_t kMostKnown = 1 << 16;
constexpr size_t kLongestName = 1024;
constexpr size_t kLongestSource = 32 << 20;

// A field's constant ends with its type, which changes from version to version.
class Constants {
 public:
  explicit Constants(const ElfFile& file) {
    constexpr std::string_view kPrefix = "v8dbg_";
    for (const Symbol& symbol : file.symbols(ElfFile::Table::kDynamic)) {
      if (!symbol.name.starts_with(kPrefix)) continue;
      int32_t& value = values_[symbol.name.substr(kPrefix.size())];
      file.bytes_at(symbol.address).copy(reinterpret_cast<char*>(&value), sizeof value);
    }
  }

  int32_t starting_with(std::string_view name) {
    const auto found = values_.lower_bound(name);
    if (found != values_.end() && found->first.starts_with(name)) return found->second;
    has_all = false;
    return 0;
  }

  bool has_all = true;

 private:
  std::map<std::string_view, int32_t> values_;
};

struct Layout {
  explicit Layout(Constants& constants)
      : pointer_bytes(constants.starting_with("TaggedSize")),
        frame_function(constants.starting_with("off_fp_function")),
        frame_context(constants.starting_with("off_fp_context")),
        map_type(constants.starting_with("class_Map__instance_type__")),
        function_shared(constants.starting_with("class_JSFunction__shared__")),
        shared_type(constants.starting_with("type_SharedFunctionInfo__")),
        shared_name(constants.starting_with("class_SharedFunctionInfo__name_or_scope_info__")),
        shared_script(constants.starting_with("class_SharedFunctionInfo__script_")),
        scope_type(constants.starting_with("type_ScopeInfo__")),
        scope_local_count(constants.starting_with("scopeinfo_idx_ncontextlocals")),
        scope_first_local(constants.starting_with("scopeinfo_idx_first_vars")),
        script_type(constants.starting_with("type_Script__")),
        script_name(constants.starting_with("class_Script__name__")),
        script_source(constants.starting_with("class_Script__source__")),
        first_other_type(constants.starting_with("FirstNonstringType")),
        string_length(constants.starting_with("class_String__length__")),
        string_content(constants.starting_with("class_SeqOneByteString__chars__")),
        string_form_mask(constants.starting_with("StringRepresentationMask")),
        one_byte_tag(constants.starting_with("OneByteStringTag")),
        sequential_tag(constants.starting_with("SeqStringTag")),
        external_tag(constants.starting_with("ExternalStringTag")),
        joined_tag(constants.starting_with("ConsStringTag")),
        thin_tag(constants.starting_with("ThinStringTag")) {}

  int32_t pointer_bytes;
  int32_t frame_function;
  int32_t frame_context;
  int32_t map_type;
  int32_t function_shared;
  int32_t shared_type;
  int32_t shared_name;
  int32_t shared_script;
  int32_t scope_type;
  int32_t scope_local_count;
  int32_t scope_first_local;
  int32_t script_type;
  int32_t script_name;
  int32_t script_source;
  int32_t first_other_type;  // those below are strings
  int32_t string_length;
  int32_t string_content;  // its letters, or where they are
  int32_t string_form_mask;
  int32_t one_byte_tag;
  int32_t sequential_tag;
  int32_t external_tag;
  int32_t joined_tag;
  int32_t thin_tag;
};

// A value is an object's address plus 1, or a small integer in the upper half.
bool is_object(uint64_t value) {
  return (value & 3) == 1;
}

int32_t small_integer(uint64_t value) {
  return static_cast<int32_t>(value >> 32);
}

// Names are short, so a pair of surrogates is left as two marks.
std::string to_utf8(std::u16string_view text) {
  std::string bytes;
  for (const char16_t letter : text) {
    if (letter < 0x80) {
      bytes += static_cast<char>(letter);
    } else if (letter >= 0xd800 && letter < 0xe000) {
      bytes += '?';
    } else {
      if (letter >= 0x800) bytes += static_cast<char>(0xe0 | letter >> 12);
      bytes +=
          static_cast<char>(letter >= 0x800 ? 0x80 | (letter >> 6 & 0x3f) : 0xc0 | letter >> 6);
      bytes += static_cast<char>(0x80 | (letter & 0x3f));
    }
  }
  return bytes;
}

class V8 final : public ManagedRuntime {
 public:
  V8(Constants constants, ProcessMemory& memory)
      : layout_(constants),
        is_known_(constants.has_all && layout_.pointer_bytes == kWord),
        memory_(memory) {}

  const ManagedFunction* function_of(const NativeStack& frames, size_t index,
                                     const Registers& innermost, ProcessMemory& stack) override {
    if (!is_known_) return nullptr;
    const NativeFrame& frame = frames.frames[index];
    const uint64_t slot = frame.frame_pointer + layout_.frame_function;
    const bool has_frame = slot >= frame.stack_pointer &&
                           (index + 1 == frames.frames.size() ||
                            frame.frame_pointer < frames.frames[index + 1].stack_pointer);
    // A function that is still building its frame has itself in this register.
    if (!has_frame) {
      const bool may_be_entering = index == 0 && frame.is_generated;
      return may_be_entering ? describe(innermost.get(kRdi).value_or(0)) : nullptr;
    }
    // The runtime's own frames have a number in place of the context.
    if (!is_object(stack.at(frame.frame_pointer + layout_.frame_context))) return nullptr;
    return describe(stack.at(slot));
  }

  std::string_view problem() const override {
    return is_known_ ? ""
                     : "its build of V8 is not known. Add --perf-basic-prof-only-functions "
                       "--interpreted-frames-native-stack";
  }

 private:
  // The collector moves objects, so another function's may come to the same address.
  struct KnownFunction {
    uint64_t name_or_scope = 0;
    uint64_t script = 0;
    ManagedFunction function;
  };

  struct KnownScript {
    uint64_t source = 0;
    std::vector<uint32_t> line_ends;
  };

  template <class T = uint64_t>
  T field(uint64_t object, int64_t offset) {
    return memory_.at<T>(object - 1 + offset);
  }

  // -1 for what is no object.
  int32_t type_of(uint64_t value) {
    if (!is_object(value)) return -1;
    const uint64_t map = field(value, 0);
    return is_object(map) ? field<uint16_t>(map, layout_.map_type) : -1;
  }

  // "" for what is no string, or a longer one.
  std::u16string text_of(uint64_t string, size_t longest, int depth = 0) {
    constexpr int kDeepest = 8;
    const int32_t type = type_of(string);
    if (type < 0 || type >= layout_.first_other_type || depth == kDeepest) return {};
    const auto length = field<uint32_t>(string, layout_.string_length);
    if (length > longest) return {};
    const int32_t form = type & layout_.string_form_mask;
    const auto part = [&](int64_t number) {
      return text_of(field(string, layout_.string_content + number * kWord), length, depth + 1);
    };
    if (form == layout_.thin_tag) return part(0);
    if (form == layout_.joined_tag) return part(0) + part(1);
    if (form != layout_.sequential_tag && form != layout_.external_tag) return {};
    const uint64_t content = string - 1 + layout_.string_content;
    const uint64_t letters = form == layout_.external_tag ? memory_.at(content + kWord) : content;
    if ((type & layout_.one_byte_tag) == 0) {
      std::u16string text(length, u'\0');
      return memory_.read(letters, text.data(), length * sizeof(char16_t)) ? text : u"";
    }
    std::vector<uint8_t> latin(length);
    if (!memory_.read(letters, latin.data(), length)) return {};
    return {latin.begin(), latin.end()};
  }

  std::string name_in(uint64_t string) { return to_utf8(text_of(string, kLongestName)); }

  // 0 if it is not known.
  uint32_t line_at(uint64_t script, int32_t position) {
    constexpr size_t kMostScripts = 4096;
    if (scripts_.size() == kMostScripts) scripts_.clear();
    KnownScript& known = scripts_[script];
    if (const uint64_t source = field(script, layout_.script_source); known.source != source) {
      known = {source};
      const std::u16string text = text_of(source, kLongestSource);
      for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] == u'\n' || at + 1 == text.size()) known.line_ends.push_back(at);
      }
    }
    const auto end = std::ranges::lower_bound(known.line_ends, static_cast<uint32_t>(position));
    return end == known.line_ends.end() ? 0 : end - known.line_ends.begin() + 1;
  }

  // A function's scope has its locals' names, and a word for each. Then come its own name, another
  // word, and the name that was inferred for it. Its place in the source is after that, or in
  // later versions before the locals.
  ManagedFunction read_scope(uint64_t scope, uint64_t script) {
    constexpr int32_t kMostNamesInline = 74;  // more are in one table
    constexpr int32_t kFixedFields = 3;
    const auto word = [&](int64_t index) { return field(scope, (index + 1) * kWord); };
    const int64_t locals = small_integer(word(layout_.scope_local_count));
    const int64_t own =
        layout_.scope_first_local + locals + (locals > kMostNamesInline ? 1 : locals);
    const int64_t start = layout_.scope_first_local > kFixedFields ? kFixedFields : own + 3;
    ManagedFunction function{name_in(word(own))};
    if (function.name.empty()) function.name = name_in(word(own + 2));
    if (!is_object(word(start))) function.line = line_at(script, small_integer(word(start)));
    return function;
  }

  const ManagedFunction* describe(uint64_t closure) {
    const uint64_t shared = is_object(closure) ? field(closure, layout_.function_shared) : 0;
    if (type_of(shared) != layout_.shared_type) return nullptr;
    const uint64_t name_or_scope = field(shared, layout_.shared_name);
    const uint64_t script = field(shared, layout_.shared_script);
    if (functions_.size() == kMostKnown) functions_.clear();
    KnownFunction& known = functions_[shared];
    if (known.name_or_scope == name_or_scope && known.script == script) return &known.function;

    const bool has_script = type_of(script) == layout_.script_type;
    ManagedFunction function = type_of(name_or_scope) == layout_.scope_type
                                   ? read_scope(name_or_scope, has_script ? script : 0)
                                   : ManagedFunction{name_in(name_or_scope)};
    function.file = has_script ? name_in(field(script, layout_.script_name)) : "<built-in>";
    constexpr std::string_view kScheme = "file://";
    if (function.file.starts_with(kScheme)) function.file.erase(0, kScheme.size());
    if (function.name.empty()) {
      function.name =
          function.line > 1 ? fmt::format("<anonymous:{}>", function.line) : "<anonymous>";
    }
    known = {name_or_scope, script, std::move(function)};
    return &known.function;
  }

  Layout layout_;
  bool is_known_;
  ProcessMemory& memory_;
  std::unordered_map<uint64_t, KnownFunction> functions_;
  std::unordered_map<uint64_t, KnownScript> scripts_;
};

}  // namespace

std::unique_ptr<ManagedRuntime> make_v8(const ElfFile& file, uint64_t /*bias*/,
                                        ProcessMemory& memory) {
  return std::make_unique<V8>(Constants(file), memory);
}

}  // namespace waveprof::binary
