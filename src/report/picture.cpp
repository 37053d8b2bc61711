#include "report/picture.h"

#include <fmt/core.h>

#include "report/markup.h"

namespace waveprof::report {
namespace {

std::string svg_of(const Picture::Line& line) {
  return fmt::format("<line x1='{:.1f}' y1='{:.1f}' x2='{:.1f}' y2='{:.1f}' stroke='#{:06x}'/>\n",
                     line.x, line.y, line.to_x, line.to_y, line.color);
}

std::string svg_of(const Picture::Dot& dot) {
  return fmt::format(
      "<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='#{:06x}'><title>{}</title></circle>\n", dot.x,
      dot.y, Picture::kDotRadius, dot.color, html_text(dot.tip));
}

std::string svg_of(const Picture::Text& text) {
  constexpr const char* kAnchors[] = {"start", "middle", "end"};
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' fill='#{:06x}'>{}</text>\n",
                     text.x, text.y, kAnchors[static_cast<int>(text.anchor)], text.color,
                     html_text(text.content));
}

// Courier is in every PDF reader, and its one width lets text be aligned without font metrics.
constexpr double kPdfFontSize = 10;
constexpr double kPdfLetterWidth = 0.6 * kPdfFontSize;

std::string pdf_color(uint32_t color) {
  return fmt::format("{:.3f} {:.3f} {:.3f}", (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0,
                     (color & 0xff) / 255.0);
}

std::string pdf_of(const Picture::Line& line) {
  return fmt::format("{} RG 1 w {:.1f} {:.1f} m {:.1f} {:.1f} l S\n", pdf_color(line.color), line.x,
                     line.y, line.to_x, line.to_y);
}

// A thick line of no length, with round ends.
std::string pdf_of(const Picture::Dot& dot) {
  return fmt::format("{0} RG {1} w {2:.1f} {3:.1f} m {2:.1f} {3:.1f} l S\n", pdf_color(dot.color),
                     2 * Picture::kDotRadius, dot.x, dot.y);
}

std::string pdf_of(const Picture::Text& text) {
  constexpr unsigned char kBullet = 0x95;
  // In hexadecimal, no character needs escaping.
  std::string digits;
  double width = 0;
  for (const unsigned char byte : text.content) {
    if ((byte & 0xc0) == 0x80) continue;  // the rest of a UTF-8 sequence
    digits += fmt::format("{:02x}", byte < 0x80 ? byte : kBullet);
    width += kPdfLetterWidth;
  }
  const double left = text.x - width * static_cast<int>(text.anchor) / 2;
  return fmt::format("{} rg BT 1 0 0 -1 {:.1f} {:.1f} Tm <{}> Tj ET\n", pdf_color(text.color), left,
                     text.y, digits);
}

// The first object is the document's catalog.
std::string pdf_file(const std::vector<std::string>& objects) {
  std::string file = "%PDF-1.4\n";
  std::string index = fmt::format("xref\n0 {}\n0000000000 65535 f \n", objects.size() + 1);
  for (size_t i = 0; i < objects.size(); ++i) {
    index += fmt::format("{:010} 00000 n \n", file.size());
    file += fmt::format("{} 0 obj\n{}\nendobj\n", i + 1, objects[i]);
  }
  return fmt::format("{}{}trailer\n<< /Size {} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file, index,
                     objects.size() + 1, file.size());
}

}  // namespace

std::string as_svg(const Picture& picture) {
  std::string body;
  for (const auto& shape : picture.shapes)
    body += std::visit([](const auto& each) { return svg_of(each); }, shape);
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='{2}'>\n<rect width='100%' height='100%' fill='white'/>\n"
      "{3}</svg>\n",
      picture.width, picture.height, Picture::kFontSize, body);
}

std::string as_pdf(const Picture& picture) {
  // A page's own places count from the bottom, so it is flipped, and each text flipped back.
  std::string page = fmt::format("1 0 0 -1 0 {} cm 1 J /F {} Tf\n", picture.height, kPdfFontSize);
  for (const auto& shape : picture.shapes)
    page += std::visit([](const auto& each) { return pdf_of(each); }, shape);
  return pdf_file({
      "<< /Type /Catalog /Pages 2 0 R >>",
      "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
      fmt::format("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {} {}] /Contents 4 0 R "
                  "/Resources << /Font << /F 5 0 R >> >> >>",
                  picture.width, picture.height),
      fmt::format("<< /Length {} >>\nstream\n{}\nendstream", page.size(), page),
      "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
  });
}

}  // namespace waveprof::report
