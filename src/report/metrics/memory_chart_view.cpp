#include "report/metrics/memory_chart_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/metrics/numbers.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Figure;
using metrics::MemoryBox;
using Level = std::vector<MemoryBox>;
using Lines = std::vector<std::string>;

constexpr size_t kFigureWidth = 30;  // in a box that is wide enough for several side by side

size_t chart_width() {
  return std::clamp<size_t>(terminal_width(), 74, 98) - 2;
}

// Counts go without their unit, which the caption gives.
std::string figure_text(const Figure& figure, size_t width) {
  const bool is_count = figure.unit.find(" per ") != std::string::npos;
  const std::string value = printable(with_unit(figure.value, is_count ? "" : figure.unit));
  const size_t room = std::max(width, value.size() + 2) - value.size() - 1;
  return fmt::format("{:<{}} {}", elide(printable(figure.label), room), room, value);
}

Lines inside_lines(const MemoryBox& box, size_t width) {
  const size_t across = std::max<size_t>(width / kFigureWidth, 1);
  const size_t each = (width + 3) / across - 3;
  Lines lines((box.inside.size() + across - 1) / across);
  for (size_t i = 0; i < box.inside.size(); ++i) {
    lines[i / across] += (i % across == 0 ? "" : "   ") + figure_text(box.inside[i], each);
  }
  return lines;
}

// Lays the boxes' pieces side by side. `filler` continues the shorter ones.
std::string side_by_side(const std::vector<Lines>& pieces, size_t width, std::string_view filler) {
  size_t height = 0;
  for (const Lines& piece : pieces) height = std::max(height, piece.size());
  std::string text;
  for (size_t row = 0; row < height; ++row) {
    std::string line = "  ";
    for (const Lines& piece : pieces) {
      const std::string_view part = row < piece.size() ? piece[row] : piece.empty() ? "" : filler;
      line += fmt::format("{:<{}}", part, width);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string render_traffic(const Level& level, std::vector<Figure> MemoryBox::* side) {
  const size_t width = chart_width() / level.size();
  std::vector<Lines> pieces;
  for (const MemoryBox& box : level) {
    Lines& lines = pieces.emplace_back();
    for (const Figure& figure : box.*side) {
      lines.push_back("  │ " + figure_text(figure, std::min<size_t>(width - 7, 18)));
    }
  }
  return side_by_side(pieces, width, "  │");
}

std::string render_boxes(const Level& level) {
  const size_t width = chart_width() / level.size();
  const size_t inner = width - 5;
  std::vector<Lines> pieces;
  size_t height = 0;
  for (const MemoryBox& box : level) {
    height = std::max(height, pieces.emplace_back(inside_lines(box, inner)).size());
  }
  for (size_t i = 0; i < level.size(); ++i) {
    Lines& lines = pieces[i];
    lines.resize(height);
    for (std::string& line : lines) line = fmt::format("│ {:<{}} │", line, inner);
    const std::string title = " " + elide(printable(level[i].title), inner - 1) + " ";
    lines.insert(lines.begin(), fmt::format("┌─{:─<{}}┐", title, inner + 1));
    lines.push_back(fmt::format("└{:─<{}}┘", "", inner + 2));
  }
  return side_by_side(pieces, width, "");
}

std::string caption(const metrics::MemoryChart& chart) {
  for (const Level& level : chart) {
    for (const MemoryBox& box : level) {
      for (const Figure& figure : box.above.empty() ? box.below : box.above) {
        const size_t per = figure.unit.find(" per ");
        if (per == std::string::npos) continue;
        return fmt::format("  Plain numbers are instructions or requests{}.\n",
                           figure.unit.substr(per));
      }
    }
  }
  return "";
}

std::string explain_gaps(const Level& level) {
  std::string text;
  for (const MemoryBox& box : level) {
    std::vector<std::string> gaps;
    for (const auto* figures : {&box.above, &box.inside, &box.below}) {
      for (const Figure& figure : *figures) {
        if (std::isnan(figure.value))
          gaps.push_back(fmt::format("{}: {}", figure.label, figure.why_empty));
      }
    }
    if (!gaps.empty())
      text += wrap(fmt::format("N/A at {}. {}", box.title, join(gaps, "; ")), 2, chart_width());
  }
  return text;
}

}  // namespace

std::string render_memory_chart(const metrics::MemoryChart& chart) {
  constexpr size_t kNarrowestBox = 12;
  const size_t most_across = chart_width() / kNarrowestBox;
  std::string text;
  for (const Level& whole : chart) {
    for (size_t first = 0; first < whole.size(); first += most_across) {
      const Level level(whole.begin() + first,
                        whole.begin() + std::min(first + most_across, whole.size()));
      text += render_traffic(level, &MemoryBox::above) + render_boxes(level) +
              render_traffic(level, &MemoryBox::below);
    }
  }
  text += caption(chart);
  for (const Level& level : chart) text += explain_gaps(level);
  return text;
}

}  // namespace waveprof::report
