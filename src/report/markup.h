// Users' text, made to stay text in a document.
#pragma once

#include <string>
#include <string_view>

namespace waveprof::report {

// For the content of an HTML or SVG element.
std::string html_text(std::string_view text);
// For Markdown: puts a backslash before each of `letters`.
std::string backslashed(std::string_view text, std::string_view letters);
// For a comment on a pull request, where links, mentions and emoji are markup too.
std::string comment_text(std::string_view text);

}  // namespace waveprof::report
