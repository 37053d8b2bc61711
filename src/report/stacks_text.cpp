#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/stacks_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Frame = StacksOutline::Frame;
using Part = StacksOutline::Part;

std::string frame_line(const Frame& frame, bool in_full) {
  std::string function = printable(in_full ? frame.function : frame.short_function);
  function.append(kStackFunctionWidth - std::min(kStackFunctionWidth, characters(function)), ' ');
  const std::string place = printable(in_full ? frame.place : frame.short_place);
  return fmt::format("  {} {}\n", frame.is_users ? '>' : ' ', trim(function + "  " + place));
}

std::string stack_lines(std::span<const Frame> frames, bool in_full) {
  if (frames.empty()) return "    [no stack]\n";
  std::string text;
  size_t left_out = 0;
  for (const Frame& frame : frames) {
    if (!in_full && frame.part != Part::kShown) {
      ++left_out;
      continue;
    }
    if (left_out > 0) text += fmt::format("    … {} more\n", left_out);
    left_out = 0;
    text += frame_line(frame, in_full);
  }
  return text;
}

}  // namespace

std::string stacks_text(const StacksResult& result, bool in_full) {
  const StacksOutline outline = outline_of(result);
  const size_t width = terminal_width();
  std::string text = outline.headline + "\n";
  for (const analysis::Holdup& holdup : outline.holdups) {
    text += "\n" + wrap(holdup.title, 0, width);
    if (!holdup.account.empty()) text += wrap(holdup.account, 2, width);
  }
  if (!outline.gpu_work.empty()) text += "\nUnfinished on the GPU\n";
  for (const std::string& work : outline.gpu_work) text += "    " + printable(work) + "\n";
  for (const StacksOutline::Group& group : outline.groups) {
    text += "\n" + printable(group.title) + (group.threads->is_odd ? "  <- look here\n" : "\n");
    text += stack_lines(group.frames, in_full);
  }
  if (!result.notes.empty()) text += "\n";
  for (const std::string& note : result.notes) text += wrap("Note: " + note, 0, width);
  return text;
}

}  // namespace waveprof::report
