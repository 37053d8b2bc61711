// The names by which a program marks its steps. The agent uses these too, so they do not allocate.
#pragma once

#include <algorithm>
#include <string_view>

namespace waveprof {

// "ProfilerStep#7" without the 7.
constexpr std::string_view without_final_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

// As "train_step", "ProfilerStep#" and "Iteration " do.
constexpr bool ends_with_word_for_step(std::string_view stem) {
  stem = stem.substr(0, stem.find_last_not_of("#_ =:-") + 1);
  const auto ends_with = [stem](std::string_view word) {
    const auto is_same = [](char lower, char any) { return any == lower || any == lower - 32; };
    return stem.size() >= word.size() &&
           std::equal(word.rbegin(), word.rend(), stem.rbegin(), is_same);
  };
  return ends_with("step") || ends_with("iter") || ends_with("iteration");
}

constexpr bool names_optimizer_step(std::string_view name) {
  return name.starts_with("Optimizer.step#");
}

}  // namespace waveprof
