// A plain drawing, and the files that it can be.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace waveprof::report {

// Places are in pixels from the top left, and colours are 0xRRGGBB.
struct Picture {
  static constexpr double kFontSize = 12;
  static constexpr double kDotRadius = 4;

  enum class Anchor { kStart, kMiddle, kEnd };

  struct Line {
    double x, y, to_x, to_y;
    uint32_t color;
  };
  struct Dot {
    double x, y;
    uint32_t color;
    std::string tip;
  };
  struct Text {
    double x, y;
    Anchor anchor;
    std::string content;
    uint32_t color;
  };

  double width = 0;
  double height = 0;
  std::vector<std::variant<Line, Dot, Text>> shapes;  // later ones cover earlier ones
};

std::string as_svg(const Picture& picture);
// One page, without the tips. Its font has ASCII only, so other characters become bullets.
std::string as_pdf(const Picture& picture);

}  // namespace waveprof::report
