#include "agent/operators/names.h"

#include <algorithm>
#include <string_view>

#include "agent/agent.h"

namespace waveprof::agent {
namespace {

constexpr std::string_view kViews =
    " _reshape_alias _unsafe_view alias as_strided as_strided_ chunk detach detach_ empty"
    " empty_like empty_strided expand expand_as is_pinned is_same_size lift_fresh movedim narrow"
    " new_empty new_empty_strided numpy_T permute record_stream resolve_conj resolve_neg"
    " result_type select set_ slice split split_with_sizes squeeze squeeze_ t transpose transpose_"
    " unbind unflatten unsqueeze unsqueeze_ view view_as view_as_complex view_as_real ";

enum class Verdict : uint8_t { kUnknown, kView, kOther };
// By the name's id. Operators' names come early, and so have small ids.
constinit std::atomic<Verdict> verdicts[1 << 16]{};

bool is_view(std::string_view name) {
  constexpr std::string_view kPrefix = "aten::";
  if (!name.starts_with(kPrefix)) return name.starts_with("profiler::") || name == "detach";
  name.remove_prefix(kPrefix.size());
  for (size_t at = kViews.find(name); at != kViews.npos; at = kViews.find(name, at + 1)) {
    if (kViews[at - 1] == ' ' && kViews[at + name.size()] == ' ') return true;
  }
  return false;
}

}  // namespace

OperatorName operator_name(const char* name) {
  const model::StringId id = intern(name);
  if (model::index_of(id) >= std::size(verdicts)) return {id, is_view(name)};
  std::atomic<Verdict>& verdict = verdicts[model::index_of(id)];
  if (verdict.load(std::memory_order_relaxed) == Verdict::kUnknown) {
    verdict = is_view(name) ? Verdict::kView : Verdict::kOther;
  }
  return {id, verdict.load(std::memory_order_relaxed) == Verdict::kView};
}

}  // namespace waveprof::agent
