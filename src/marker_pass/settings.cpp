#include "settings.h"

#include <llvm/ADT/StringExtras.h>

#include <cstdlib>
#include <optional>

namespace waveprof::marker_pass {
namespace {

using llvm::StringRef;

// Each parser says whether the text was valid.

bool parse_number(StringRef text, uint32_t& number) {
  const unsigned radix = text.consume_front("0x") ? 16 : 10;
  return !text.getAsInteger(radix, number);
}

bool parse_mask(StringRef text, uint32_t& mask) {
  return parse_number(text == "-1" ? "0xffffffff" : text, mask);
}

bool is_off(StringRef text) {
  return text == "0" || text == "off" || text == "false" || text == "no";
}

bool parse_functions(StringRef text, Settings& settings) {
  settings.weighs_instructions = text.consume_front("cost:");
  return is_off(text) || parse_number(text, settings.function_threshold);
}

bool parse_barriers(StringRef text, Settings& settings) {
  settings.marks_barriers = text == "1" || text == "on" || text == "true" || text == "yes";
  return settings.marks_barriers || is_off(text);
}

bool parse_memory(StringRef text, Settings& settings) {
  const auto [count, gap] = text.split(':');
  return is_off(text) ||
         (parse_number(count, settings.accesses_per_marker) && settings.accesses_per_marker > 0 &&
          parse_number(gap, settings.longest_gap));
}

bool parse_addresses(StringRef text, Settings& settings) {
  if (is_off(text)) return true;
  for (const StringRef word : llvm::split(text, ',')) {
    if (word.trim() == "memory") {
      settings.traces_memory = true;
    } else if (word.trim() == "lds") {
      settings.traces_lds = true;
    } else {
      return false;
    }
  }
  return true;
}

bool parse_boundary(StringRef text, Settings& settings) {
  const auto is_one_of = [&](StringRef words) {
    return llvm::is_contained(llvm::split(words, ' '), text);
  };
  if (is_one_of("none 0 off")) {
    settings.boundary = Boundary::kNone;
  } else if (is_one_of("asm 1 compiler clobber")) {
    settings.boundary = Boundary::kAsm;
  } else {
    return is_one_of("fence 2 on hw");
  }
  return true;
}

struct Variable {
  const char* name;
  const char* expected;
  bool (*parse)(StringRef text, Settings& settings);
};

template <uint32_t ScopeMasks::* mask>
Variable scope_variable(const char* name) {
  return {
      name, "a mask of 32 bits, such as 0x3, or -1 for all",
      [](StringRef text, Settings& settings) { return parse_mask(text, settings.scope.*mask); }};
}

template <uint32_t Settings::* number>
Variable number_variable(const char* name) {
  return {name, "a number",
          [](StringRef text, Settings& settings) { return parse_number(text, settings.*number); }};
}

std::optional<std::string> find_conflict(const Settings& settings) {
  if (settings.accesses_per_marker > 0 && (settings.traces_memory || settings.traces_lds)) {
    return "SQTT_TRACE_ADDRESSES marks every operation, so SQTT_INSTRUMENT_MEMORY cannot be set "
           "too";
  }
  if (settings.clock_bits > 29) {
    return "SQTT_SHADER_CLOCK_BITS is at most 29, since a marker also needs its flags and an id";
  }
  if (settings.clock_bits > 0 && settings.clock_shift > 32 - settings.clock_bits) {
    return "SQTT_SHADER_CLOCK_BITS and SQTT_SHADER_CLOCK_SHIFT add up to more than the clock's 32 "
           "bits";
  }
  return std::nullopt;
}

}  // namespace

llvm::Expected<Settings> read_settings() {
  const Variable variables[] = {
      {"SQTT_INSTRUMENT_FUNCTIONS", "N or cost:N", parse_functions},
      {"SQTT_INSTRUMENT_BARRIERS", "0 or 1", parse_barriers},
      {"SQTT_INSTRUMENT_MEMORY", "OPERATIONS:GAP, such as 2:5", parse_memory},
      {"SQTT_TRACE_ADDRESSES", "memory, lds or memory,lds", parse_addresses},
      {"SQTT_MEM_BARRIER", "none, asm or fence", parse_boundary},
      scope_variable<&ScopeMasks::wave>("SQTT_SCOPE_WAVE"),
      scope_variable<&ScopeMasks::simd>("SQTT_SCOPE_SIMD"),
      scope_variable<&ScopeMasks::cu>("SQTT_SCOPE_CU"),
      scope_variable<&ScopeMasks::workgroup>("SQTT_SCOPE_WG"),
      number_variable<&Settings::clock_bits>("SQTT_SHADER_CLOCK_BITS"),
      number_variable<&Settings::clock_shift>("SQTT_SHADER_CLOCK_SHIFT"),
  };
  Settings settings;
  for (const Variable& variable : variables) {
    const StringRef value = StringRef(std::getenv(variable.name)).trim();
    if (value.empty() || variable.parse(value.lower(), settings)) continue;
    return llvm::createStringError(llvm::Twine(variable.name) + " is '" + value +
                                   "', but must be " + variable.expected);
  }
  if (const auto conflict = find_conflict(settings)) return llvm::createStringError(*conflict);
  return settings;
}

}  // namespace waveprof::marker_pass
