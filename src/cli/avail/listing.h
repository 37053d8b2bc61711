// The tables of `avail`, and how they are filtered and laid out.
#pragma once

#include <string>
#include <vector>

#include "base/pattern.h"

namespace waveprof::cli {

struct Listing {
  struct Row {
    std::vector<std::string> cells;
    std::vector<std::string> categories;  // with their prefix, as "settings::core"
    bool available = true;
  };

  std::vector<std::string> titles;
  std::vector<Row> rows;
};

// Patterns of which one must match, unless one that starts with ~ does.
class PatternList {
 public:
  PatternList(const std::vector<std::string>& expressions, bool ignore_case);

  bool empty() const { return wanted_.empty() && vetoed_.empty(); }
  bool accepts(const std::vector<std::string>& texts) const;
  // `text` with its first match in bold.
  std::string highlighted(const std::string& text) const;

 private:
  std::vector<Pattern> wanted_;
  std::vector<Pattern> vetoed_;
};

struct ListingStyle {
  bool markdown = false;
  bool csv = false;
  std::string separator = ",";
  size_t column_width = 0;  // 0: no limit
  size_t total_width = 0;
  const PatternList* highlight = nullptr;
};

std::string render(const Listing& listing, const ListingStyle& style);

}  // namespace waveprof::cli
