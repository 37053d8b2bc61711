#include "funcmap.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/xxhash.h>

#include <set>

#include "user_markers.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// The ids of wave_markers.h start above these bits.
constexpr unsigned kMostIdBits = 29;

// The labels with the most sites come first, because small ids fit a shorter instruction.
std::vector<Label> labels_by_use(const Sites& sites) {
  std::map<Label, size_t> uses;
  std::vector<Label> labels;
  for (const Site& site : sites) {
    if (site.label.kind != 0 && uses[site.label]++ == 0) labels.push_back(site.label);
  }
  stable_sort(labels, [&](const Label& a, const Label& b) { return uses.at(a) > uses.at(b); });
  return labels;
}

uint64_t hash_of(const Label& label) {
  return xxh3_64bits(
      (Twine(label.kind) + label.text + Twine(label.payload_words) + label.instance).str());
}

// As a string for the assembler.
std::string quoted_line(StringRef line) {
  std::string text;
  raw_string_ostream out(text);
  out << '"';
  for (const unsigned char letter : line) {
    if (isPrint(letter) && letter != '"' && letter != '\\') {
      out << letter;
    } else {
      out << format("\\%03o", letter == '\n' ? ' ' : letter);
    }
  }
  out << "\\n\"";
  return text;
}

}  // namespace

// Ids count up from 1, past the program's own numbers. That needs all of those to be known, and no
// other module to count too. Otherwise an id is a hash of the label, in the upper half of the
// range, which also gives a label the same id in every module.
Expected<Ids> assign_ids(const Sites& sites, const MarkerLayout& layout) {
  const uint32_t limit = 1U << std::min(kMostIdBits, 32 - kFlagBits - layout.clock_bits);
  std::set<uint32_t> taken;
  bool counts_up = is_whole_code_object();
  for (const Site& site : sites) {
    if (site.own_word == nullptr) continue;
    const KnownBits word = known_bits(site.own_word);
    // A decoder looks only at the bits below the clock.
    if (word.isConstant()) taken.insert((word.One.getZExtValue() >> kFlagBits) % limit);
    counts_up &= word.isConstant();
  }

  const uint32_t first = counts_up ? 1 : limit / 2;
  const uint32_t range = limit - first;
  taken.erase(taken.begin(), taken.lower_bound(first));
  Ids ids;
  for (const Label& label : labels_by_use(sites)) {
    if (taken.size() == range) {
      return createStringError("SQTT_SHADER_CLOCK_BITS=" + Twine(layout.clock_bits) +
                               " leaves too few ids for the markers: there is room for " +
                               Twine(range));
    }
    uint32_t offset = counts_up ? ids.size() : hash_of(label) % range;
    while (!taken.insert(first + offset).second) offset = (offset + 1) % range;
    ids[label] = first + offset;
  }
  return ids;
}

// The linker joins the sections of all modules, and those of wave_markers.h.
void write_funcmap(Module& module, const Ids& ids, const MarkerLayout& layout) {
  std::string assembly = ".pushsection .sqtt_funcmap, \"\", @progbits\n";
  const auto add = [&](const Twine& line) {
    assembly += ".ascii " + quoted_line(line.str()) + "\n";
  };
  if (layout.clock_bits > 0) {
    add("M:shader_clock_bits=" + Twine(layout.clock_bits) +
        ";shader_clock_shift=" + Twine(layout.clock_shift));
  }
  if (any_of(ids, [](const auto& entry) { return entry.first.payload_words > 1; })) {
    add("W:" + Twine(layout.wave_size));
  }
  for (const Function& function : module) {
    if (is_kernel(function) && !function.isDeclaration()) {
      add("K:" + function.getName() + source_suffix(function));
    }
  }
  for (const auto& [label, id] : ids) {
    add(Twine(label.kind) + ":" + Twine(id) + ":" + label.text);
    if (label.payload_words > 0) {
      add("R:" + Twine(id) + ":extra_payload_count=" + Twine(label.payload_words));
    }
  }
  module.appendModuleInlineAsm(assembly + ".popsection");
}

}  // namespace waveprof::marker_pass
