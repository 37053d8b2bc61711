// The syntax of the catalogue's formulas, which docs/metrics.md describes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waveprof::metrics {

struct Formula {
  enum class Kind {
    kNumber,
    kName,     // a metric or term; the catalogue turns the other names into counters
    kCounter,  // NAME, NAME[channel] or NAME@pass
    kFact,     // $name, without the dollar
    kCall,     // a function, or an operator such as "+"
  };

  Kind kind = Kind::kNumber;
  std::string text;
  double number = 0;
  std::vector<Formula> operands;

  bool empty() const { return text.empty(); }
};

// Throws an Error that says what was expected, and where.
Formula parse_formula(std::string_view text);
std::string to_text(const Formula& formula);

}  // namespace waveprof::metrics
