#include "report/metrics/roofline_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "report/metrics/numbers.h"
#include "report/metrics/overview_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Ceiling;
using metrics::KernelVerdict;

constexpr int kRows = 20;
constexpr std::string_view kSlopeMarks[] = {"#", "+", ":", ".", ","};

// The rest of a line is for the axis on the left and the roofs' names on the right.
int plot_width() {
  return static_cast<int>(std::clamp<size_t>(terminal_width(), 68, 100)) - 28;
}

void widen(int& low, int& high, double value) {
  if (!(value > 0) || !std::isfinite(value)) return;
  low = std::min(low, static_cast<int>(std::floor(std::log10(value))));
  high = std::max(high, static_cast<int>(std::floor(std::log10(value))) + 1);
}

class Canvas {
 public:
  explicit Canvas(const RooflineLayout& layout) : layout_(layout), cells_(kRows * columns_, " ") {}

  int row_of(double gflops) const { return std::lround((1 - layout_.up(gflops)) * (kRows - 1)); }
  int column_of(double intensity) const {
    return std::lround(layout_.across(intensity) * (columns_ - 1));
  }
  double intensity_at(int column) const {
    return std::pow(10, layout_.left + (layout_.right - layout_.left) * column / (columns_ - 1.0));
  }

  void put(int row, int column, std::string_view mark) {
    if (row >= 0 && row < kRows && column >= 0 && column < columns_)
      cells_[row * columns_ + column] = mark;
  }

  // Kernels often share a place, so an id moves aside to where no other is.
  void put_id(int row, int column, const std::string& id) {
    const int width = static_cast<int>(id.size());
    for (const int shift : {0, 2, -2, 4, -4, 6, -6}) {
      const int start = std::clamp(column + shift, 0, columns_ - width);
      bool is_free = true;
      for (int at = start - 1; at <= start + width; ++at) is_free &= !ids_.contains({row, at});
      if (!is_free) continue;
      for (int i = 0; i < width; ++i) {
        put(row, start + i, id.substr(i, 1));
        ids_.emplace(row, start + i);
      }
      return;
    }
  }

  std::string render() const {
    std::vector<std::string> left(kRows), right(kRows);
    for (int power = layout_.bottom; power <= layout_.top; ++power) {
      left[row_of(std::pow(10, power))] = short_number(std::pow(10, power));
    }
    for (const Ceiling& roof : layout_.roofs) {
      std::string& label = right[row_of(roof.value)];
      label += label.empty() ? " " + printable(roof.label) : " …";
    }
    std::string text = "  " + layout_.rate_unit + "\n";
    for (int row = 0; row < kRows; ++row) {
      std::string line = fmt::format("{:>8} {}", left[row], left[row].empty() ? "│" : "┤");
      for (int column = 0; column < columns_; ++column) line += cells_[row * columns_ + column];
      line += right[row];
      text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    std::string ticks;
    for (int power = layout_.left; power <= layout_.right; ++power) {
      const size_t place = 10 + column_of(std::pow(10, power));
      if (place > ticks.size())
        ticks = fmt::format("{:<{}}{}", ticks, place, short_number(std::pow(10, power)));
    }
    return fmt::format("{}{:>10}{:─<{}}\n{} {}/byte\n", text, "└", "", columns_, ticks,
                       layout_.operation);
  }

 private:
  const RooflineLayout& layout_;
  const int columns_ = plot_width();
  std::vector<std::string> cells_;
  std::set<std::pair<int, int>> ids_;
};

std::string_view slope_mark(size_t level) {
  return kSlopeMarks[std::min(level, std::size(kSlopeMarks) - 1)];
}

std::string render_plot(const RooflineLayout& layout) {
  Canvas canvas(layout);
  for (int column = 0; column < plot_width(); ++column) {
    double fastest = 0;
    for (size_t level = layout.slopes.size(); level-- > 0;) {
      const double gflops = layout.slopes[level].value * canvas.intensity_at(column);
      fastest = std::fmax(fastest, gflops);
      if (gflops < layout.roofs[0].value)
        canvas.put(canvas.row_of(gflops), column, slope_mark(level));
    }
    for (const Ceiling& roof : layout.roofs) {
      if (fastest >= roof.value) canvas.put(canvas.row_of(roof.value), column, "─");
    }
  }
  for (const KernelVerdict* kernel : layout.kernels) {
    const metrics::RooflinePoint& point = kernel->roofline;
    if (!(point.intensities[0] > 0)) continue;
    canvas.put_id(canvas.row_of(point.gflops), canvas.column_of(point.intensities[0]),
                  std::to_string(kernel->id));
  }
  return canvas.render();
}

std::string render_ceilings(const RooflineLayout& layout) {
  TextTable table({{"", TextTable::Align::kLeft},
                   {"Ceiling", TextTable::Align::kLeft},
                   {},
                   {"", TextTable::Align::kLeft}});
  const auto add = [&](std::string_view mark, const Ceiling& ceiling, std::string_view unit) {
    table.add_row({std::string(mark), ceiling.label, with_unit(ceiling.value, unit),
                   ceiling.measured ? "measured" : "theoretical"});
  };
  for (size_t i = 0; i < layout.slopes.size(); ++i) add(slope_mark(i), layout.slopes[i], "GB/s");
  for (const Ceiling& roof : layout.roofs) add("─", roof, layout.rate_unit);
  return table.render();
}

std::string render_points(const metrics::Overview& overview) {
  std::vector<TextTable::Column> columns = {{"Id"}, {overview.rate_unit()}};
  for (const Ceiling& level : overview.memory_ceilings) columns.push_back({"AI " + level.label});
  columns.insert(columns.end(), {{"Of roof"}, {"Kernel", TextTable::Align::kLeftElided}});
  TextTable table(columns);
  for (const KernelVerdict& kernel : overview.kernels) {
    const metrics::RooflinePoint& point = kernel.roofline;
    std::vector<std::string> cells = {std::to_string(kernel.id), fixed_number(point.gflops, 2)};
    for (const double intensity : point.intensities) cells.push_back(fixed_number(intensity, 2));
    if (point.is_estimate) cells[1].insert(0, "about ");
    cells.insert(cells.end(), {format_percent(point.gflops / point.attainable_gflops),
                               kernel.name + describe_launches(kernel)});
    table.add_row(std::move(cells));
  }
  return table.render();
}

}  // namespace

RooflineLayout::RooflineLayout(const metrics::Overview& overview)
    : slopes(overview.memory_ceilings),
      operation(overview.operation),
      rate_unit(overview.rate_unit()) {
  std::set<int> used = {0};
  for (const KernelVerdict& kernel : overview.kernels) {
    if (!(kernel.roofline.gflops > 0) || !std::isfinite(kernel.roofline.gflops)) continue;
    kernels.push_back(&kernel);
    used.insert(kernel.roofline.compute_ceiling);
  }
  for (int i = 0; i < static_cast<int>(overview.compute_ceilings.size()); ++i) {
    const Ceiling& roof = overview.compute_ceilings[i];
    if (used.contains(i) && roof.value > 0 && std::isfinite(roof.value)) roofs.push_back(roof);
  }
  std::stable_sort(roofs.begin(), roofs.end(),
                   [](const Ceiling& a, const Ceiling& b) { return a.value > b.value; });
  left = -1;
  right = 2;
  bottom = INT16_MAX;
  top = INT16_MIN;
  for (const Ceiling& roof : roofs) {
    widen(bottom, top, roof.value);
    widen(bottom, top, roof.value / 100);
    for (const Ceiling& slope : slopes) widen(left, right, 2 * roof.value / slope.value);
  }
  for (const KernelVerdict* kernel : kernels) {
    widen(bottom, top, kernel->roofline.gflops);
    for (const double intensity : kernel->roofline.intensities) widen(left, right, intensity);
  }
}

double RooflineLayout::across(double intensity) const {
  return (std::log10(intensity) - left) / (right - left);
}

double RooflineLayout::up(double gflops) const {
  return (std::log10(gflops) - bottom) / (top - bottom);
}

std::string render_roofline(const metrics::Overview& overview) {
  const metrics::RooflinePoint& all = overview.all.roofline;
  if (std::isnan(all.gflops))
    return fmt::format("  There is no roofline: {}.\n", printable(all.why_empty));
  const RooflineLayout layout(overview);
  if (!layout.drawable()) return render_points(overview);
  return fmt::format("{}  Kernels are drawn at their intensity (AI) in {}.\n\n{}\n{}",
                     render_plot(layout), printable(layout.slopes[0].label),
                     render_ceilings(layout), render_points(overview));
}

}  // namespace waveprof::report
