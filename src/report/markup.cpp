#include "report/markup.h"

#include "base/text.h"

namespace waveprof::report {

std::string html_text(std::string_view text) {
  std::string escaped = valid_utf8(printable(text));
  escaped = replace_all(escaped, "&", "&amp;");
  escaped = replace_all(escaped, "<", "&lt;");
  return replace_all(escaped, ">", "&gt;");
}

std::string backslashed(std::string_view text, std::string_view letters) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letters.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string comment_text(std::string_view text) {
  return backslashed(text, "\\`*_[]<>|&~$#@!:");
}

}  // namespace waveprof::report
