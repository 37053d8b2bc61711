#include "cli/avail/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/io/csv_writer.h"
#include "report/terminal.h"

namespace waveprof::cli {
namespace {

constexpr size_t kNarrowestColumn = 12;

// Every cell ends with the separator, the last one too, as rocprof-sys-avail has it.
std::string csv_line(const std::vector<std::string>& cells, const std::string& separator) {
  std::string line;
  for (const std::string& text : cells) {
    const std::string cell = (formats::looks_like_formula(text) ? "'" : "") + printable(text);
    const bool quoted = cell.find(separator) != std::string::npos || cell.find('"') != cell.npos;
    line += quoted ? '"' + replace_all(cell, "\"", "\"\"") + '"' : cell;
    line += separator;
  }
  return line + "\n";
}

std::string shown(const std::string& text, const ListingStyle& style) {
  return style.markdown ? replace_all(printable(text), "|", "\\|") : printable(text);
}

size_t characters(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

// The widest column gives way first. Names, in the first column, are cut only on request.
std::vector<size_t> column_widths(const Listing& listing, const ListingStyle& style) {
  std::vector<size_t> widths;
  for (size_t i = 0; i < listing.titles.size(); ++i) {
    size_t width = listing.titles[i].size() + 2;
    for (const Listing::Row& row : listing.rows) {
      width = std::max(width, characters(shown(row.cells[i], style)));
    }
    widths.push_back(style.column_width == 0 ? width : std::min(width, style.column_width));
  }
  size_t total = std::accumulate(widths.begin(), widths.end(), 3 * widths.size() + 1);
  for (; style.total_width != 0 && total > style.total_width && widths.size() > 1; --total) {
    size_t& widest = *std::max_element(widths.begin() + 1, widths.end());
    if (widest <= kNarrowestColumn) break;
    --widest;
  }
  return widths;
}

}  // namespace

PatternList::PatternList(const std::vector<std::string>& expressions, bool ignore_case) {
  for (const std::string& expression : expressions) {
    const bool veto = expression.starts_with('~');
    (veto ? vetoed_ : wanted_).emplace_back(expression.substr(veto ? 1 : 0), ignore_case);
  }
}

bool PatternList::accepts(const std::vector<std::string>& texts) const {
  const auto any_found = [&texts](const std::vector<Pattern>& patterns) {
    for (const Pattern& pattern : patterns) {
      for (const std::string& text : texts) {
        if (pattern.found_in(text)) return true;
      }
    }
    return false;
  };
  return !any_found(vetoed_) && (wanted_.empty() || any_found(wanted_));
}

std::string PatternList::highlighted(const std::string& text) const {
  for (const Pattern& pattern : wanted_) {
    const std::string_view match = pattern.find_in(text);
    if (match.empty()) continue;
    const size_t at = match.data() - text.data();
    return fmt::format("{}\033[1;33m{}\033[0m{}", text.substr(0, at), match,
                       text.substr(at + match.size()));
  }
  return text;
}

std::string render(const Listing& listing, const ListingStyle& style) {
  if (style.csv) {
    std::string text = csv_line(listing.titles, style.separator);
    for (const Listing::Row& row : listing.rows) text += csv_line(row.cells, style.separator);
    return text;
  }
  const std::vector<size_t> widths = column_widths(listing, style);
  std::string rule = "|";
  std::string header = "|";
  for (size_t i = 0; i < widths.size(); ++i) {
    rule += std::string(widths[i] + 2, '-') + "|";
    header += fmt::format(" {:^{}} |", report::elide(listing.titles[i], widths[i]), widths[i]);
  }
  const std::string border = style.markdown ? "" : rule + "\n";
  std::string text = border + header + "\n" + rule + "\n";
  for (const Listing::Row& row : listing.rows) {
    text += "|";
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string cell = report::elide(shown(row.cells[i], style), widths[i]);
      const std::string padding(widths[i] - std::min(widths[i], characters(cell)), ' ');
      text += " " + (style.highlight != nullptr ? style.highlight->highlighted(cell) : cell);
      text += padding + " |";
    }
    text += "\n";
  }
  return text + border;
}

}  // namespace waveprof::cli
