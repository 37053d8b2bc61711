#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "trace/names.h"

namespace waveprof::trace {

// Answers a question about a name once, however many rows have that name.
class NameTest {
 public:
  NameTest(const Catalog& catalog, std::function<bool(std::string_view)> test)
      : catalog_(catalog), test_(std::move(test)) {}

  bool operator()(StringId name) {
    if (index_of(name) >= answers_.size()) answers_.resize(index_of(name) + size_t{1});
    Answer& answer = answers_[index_of(name)];
    if (answer == Answer::kUnasked) answer = test_(catalog_[name]) ? Answer::kYes : Answer::kNo;
    return answer == Answer::kYes;
  }

 private:
  enum class Answer : uint8_t { kUnasked, kNo, kYes };

  const Catalog& catalog_;
  std::function<bool(std::string_view)> test_;
  std::vector<Answer> answers_;
};

}  // namespace waveprof::trace
