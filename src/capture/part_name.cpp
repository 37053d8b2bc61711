#include "capture/part_name.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/raw/part.h"

namespace waveprof::capture {
namespace {

std::string_view take_last_word(std::string_view& name) {
  const size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return {};
  const std::string_view word = name.substr(dash + 1);
  name = name.substr(0, dash);
  return word;
}

}  // namespace

std::string stem_of(const std::string& path) {
  return path.substr(0, path.rfind('.'));
}

std::optional<PartName> parse_part_name(std::string_view path) {
  const std::string whole = file_name(path);
  std::string_view name = whole;
  const auto program = parse_unsigned(take_last_word(name));
  const std::string_view launch = take_last_word(name);
  const std::string_view process = take_last_word(name);
  const auto pid = process == "launcher" ? 0 : parse_unsigned(process);
  if (!program || !pid) return std::nullopt;
  std::string_view without_rank = name;
  const std::string_view rank = take_last_word(without_rank);
  if (rank.starts_with("rank") && parse_unsigned(rank.substr(4))) name = without_rank;
  return PartName{std::string(name), static_cast<uint32_t>(*pid), std::string(launch),
                  static_cast<uint32_t>(*program)};
}

bool has_successor(const std::string& stem) {
  const std::optional<PartName> name = parse_part_name(stem);
  if (!name) return false;
  const auto is_there = [](const std::string& next) {
    return exists(next + kHeadSuffix) || exists(next + kPackedSuffix);
  };
  if (is_there(fmt::format("{}-{}", stem.substr(0, stem.rfind('-')), name->program + 1)))
    return true;
  // A wrapper such as `env RANK=1 program` changes the rank, and so the name. That is rare enough
  // to pay for a search.
  const PartHeader header = read_part_header(stem);
  for (const std::string& path : list_folder(parent_folder(stem))) {
    if (!path.ends_with(kHeadSuffix)) continue;
    const std::string other_stem = stem_of(path);
    const std::optional<PartName> other = parse_part_name(other_stem);
    if (!other || other->pid != name->pid || other->launch != name->launch ||
        other->host != name->host) {
      continue;
    }
    if (read_part_header(other_stem).opened.nanoseconds > header.opened.nanoseconds) return true;
  }
  return false;
}

}  // namespace waveprof::capture
