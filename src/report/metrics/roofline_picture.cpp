#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "report/metrics/numbers.h"
#include "report/metrics/overview_view.h"
#include "report/metrics/roofline_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Ceiling;
using metrics::KernelVerdict;
using enum Picture::Anchor;

constexpr double kWidth = 900;
constexpr double kLeft = 70;
constexpr double kTop = 40;
constexpr double kPlotWidth = 800;
constexpr double kPlotHeight = 440;
constexpr double kLegendTop = kTop + kPlotHeight + 65;
constexpr double kLineHeight = 18;
constexpr size_t kLongestName = 120;

constexpr uint32_t kInk = 0x222222;
constexpr uint32_t kGridInk = 0xdddddd;

uint32_t level_color(size_t level) {
  constexpr uint32_t kColors[] = {0xd55e00, 0x0072b2, 0x009e73, 0xcc79a7, 0xe69f00};
  return kColors[level % std::size(kColors)];
}

class Drawing {
 public:
  explicit Drawing(const RooflineLayout& layout) : layout_(layout) {}

  void text(double x, double y, Picture::Anchor anchor, std::string content,
            uint32_t color = kInk) {
    picture.shapes.emplace_back(Picture::Text{x, y, anchor, std::move(content), color});
  }

  void grid() {
    const double low = std::pow(10, layout_.bottom);
    const double first = std::pow(10, layout_.left);
    for (int power = layout_.left; power <= layout_.right; ++power) {
      const double intensity = std::pow(10, power);
      line(intensity, low, intensity, std::pow(10, layout_.top), kGridInk);
      text(x(intensity), y(low) + kLineHeight, kMiddle, short_number(intensity));
    }
    for (int power = layout_.bottom; power <= layout_.top; ++power) {
      const double gflops = std::pow(10, power);
      line(first, gflops, std::pow(10, layout_.right), gflops, kGridInk);
      text(kLeft - 6, y(gflops) + 4, kEnd, short_number(gflops));
    }
    text(kLeft + kPlotWidth / 2, y(low) + 2 * kLineHeight, kMiddle,
         fmt::format("Arithmetic intensity ({}/byte)", layout_.operation));
    text(kLeft - 6, kTop - kLineHeight, kEnd, layout_.rate_unit);
  }

  void ceilings() {
    const double first = std::pow(10, layout_.left);
    const double last = std::pow(10, layout_.right);
    double fastest = 0;
    for (size_t level = 0; level < layout_.slopes.size(); ++level) {
      const Ceiling& slope = layout_.slopes[level];
      if (!(slope.value > 0)) continue;
      fastest = std::max(fastest, slope.value);
      const double start = std::max(first, std::pow(10, layout_.bottom) / slope.value);
      const double top = layout_.roofs[0].value;
      line(start, start * slope.value, top / slope.value, top, level_color(level));
      text(kLeft + kPlotWidth - 6, kTop + kPlotHeight - 8 - kLineHeight * level, kEnd,
           "● " + describe(slope, "GB/s"), level_color(level));
    }
    double label_y = 0;
    for (const Ceiling& roof : layout_.roofs) {
      line(std::clamp(roof.value / fastest, first, last), roof.value, last, roof.value, kInk);
      label_y = std::max(y(roof.value) - 5, label_y + kLineHeight - 4);
      text(kLeft + kPlotWidth - 6, label_y, kEnd, describe(roof, layout_.rate_unit));
    }
  }

  void points(const KernelVerdict& kernel) {
    const metrics::RooflinePoint& point = kernel.roofline;
    for (size_t level = point.intensities.size(); level-- > 0;) {
      const double intensity = point.intensities[level];
      if (!(intensity > 0)) continue;
      const std::string tip = fmt::format(
          "{}: {} at {} {}/byte in {}", kernel.name, with_unit(point.gflops, layout_.rate_unit),
          short_number(intensity), layout_.operation, layout_.slopes[level].label);
      picture.shapes.emplace_back(
          Picture::Dot{x(intensity), y(point.gflops), level_color(level), tip});
      if (level == 0) text(x(intensity), y(point.gflops) + 17, kMiddle, std::to_string(kernel.id));
    }
  }

  Picture picture{.width = kWidth};

 private:
  static std::string describe(const Ceiling& ceiling, std::string_view unit) {
    return fmt::format("{} {}{}", ceiling.label, with_unit(ceiling.value, unit),
                       ceiling.measured ? "" : " (theoretical)");
  }

  double x(double intensity) const { return kLeft + kPlotWidth * layout_.across(intensity); }
  double y(double gflops) const { return kTop + kPlotHeight * (1 - layout_.up(gflops)); }

  void line(double intensity, double gflops, double to_intensity, double to_gflops,
            uint32_t color) {
    picture.shapes.emplace_back(
        Picture::Line{x(intensity), y(gflops), x(to_intensity), y(to_gflops), color});
  }

  const RooflineLayout& layout_;
};

}  // namespace

Picture draw_roofline(const metrics::Overview& overview) {
  const metrics::RooflinePoint& all = overview.all.roofline;
  if (std::isnan(all.gflops)) fail("there is no roofline to draw: {}", all.why_empty);
  const RooflineLayout layout(overview);
  if (!layout.drawable()) fail("there is no roofline to draw: the GPU's ceilings are not known");
  Drawing drawing(layout);
  drawing.text(kWidth / 2, kTop - kLineHeight, kMiddle, "Roofline of " + overview.gpu);
  drawing.grid();
  drawing.ceilings();
  for (const KernelVerdict* kernel : layout.kernels) drawing.points(*kernel);
  double bottom = kLegendTop;
  for (const KernelVerdict& kernel : overview.kernels) {
    const std::string_view remark = kernel.roofline.gflops > 0 ? "" : "(no floating-point work) ";
    drawing.text(kLeft - 6, bottom, kEnd, std::to_string(kernel.id));
    drawing.text(
        kLeft, bottom, kStart,
        elide(fmt::format("{}{}{}", remark, kernel.name, describe_launches(kernel)), kLongestName));
    bottom += kLineHeight;
  }
  drawing.picture.height = bottom;
  return std::move(drawing.picture);
}

}  // namespace waveprof::report
