#include "analysis/metrics/formula.h"

#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using Kind = Formula::Kind;

constexpr size_t kLongestFormula = 4000;
constexpr int kDeepestNesting = 50;

struct Function {
  std::string_view name;
  size_t operands;
};
constexpr Function kFunctions[] = {
    {"min", 2},   {"max", 2}, {"mod", 2}, {"floor", 1}, {"ceil", 1},     {"round", 1},
    {"first", 2}, {"if", 3},  {"avg", 1}, {"peak", 1},  {"channels", 1},
};

// From the loosest binding to the tightest.
constexpr std::string_view kOperators[] = {"<>", "+-", "*/"};
constexpr size_t kOperandLevel = std::size(kOperators);

size_t binding_level(const Formula& formula) {
  for (size_t level = 0; level < kOperandLevel && formula.kind == Kind::kCall; ++level) {
    if (kOperators[level].find(formula.text) != std::string_view::npos) return level;
  }
  return kOperandLevel;
}

Formula operation(char symbol, Formula left, Formula right) {
  Formula result{Kind::kCall, std::string(1, symbol)};
  result.operands.push_back(std::move(left));
  result.operands.push_back(std::move(right));
  return result;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Formula whole() {
    Formula formula = expression();
    if (peek() != '\0') expected("an operator");
    return formula;
  }

 private:
  char peek() {
    rest_ = trim(rest_);
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (rest_.empty()) fail("expected {} at the end of the formula", what);
    fail("expected {} at '{}'", what, rest_.substr(0, 30));
  }

  Formula expression(size_t level = 0) {
    if (level == kOperandLevel) return operand();
    Formula result = expression(level + 1);
    while (kOperators[level].find(peek()) != std::string_view::npos) {
      const char symbol = peek();
      take(symbol);
      result = operation(symbol, std::move(result), expression(level + 1));
    }
    return result;
  }

  Formula operand() {
    if (++depth_ > kDeepestNesting) fail("the formula nests over {} deep", kDeepestNesting);
    Formula result;
    if (take('-')) {
      result = operation('-', {Kind::kNumber, "0"}, operand());
    } else if (take('(')) {
      result = expression();
      if (!take(')')) expected("')'");
    } else if (take('$')) {
      result = {Kind::kFact, word()};
    } else if (std::isdigit(static_cast<unsigned char>(peek())) != 0) {
      result = number();
    } else {
      result = {Kind::kName, word()};
      if (take('(')) finish_call(result);
    }
    --depth_;
    return result;
  }

  Formula number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) expected("a number in range");
    Formula result{Kind::kNumber, std::string(rest_.begin(), end), value};
    rest_.remove_prefix(result.text.size());
    return result;
  }

  std::string word() {
    if (std::isalpha(static_cast<unsigned char>(peek())) == 0) expected("a name or a number");
    const auto belongs = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_.@[]").find(c) != std::string_view::npos;
    };
    size_t length = 0;
    while (length < rest_.size() && belongs(rest_[length])) ++length;
    std::string result(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return result;
  }

  void finish_call(Formula& call) {
    call.kind = Kind::kCall;
    do {
      call.operands.push_back(expression());
    } while (take(','));
    if (!take(')')) expected("',' or ')'");
    std::vector<std::string> known;
    for (const Function& function : kFunctions) {
      known.emplace_back(function.name);
      if (function.name != call.text) continue;
      if (function.operands == call.operands.size()) return;
      fail("{}() takes {} operands, not {}", call.text, function.operands, call.operands.size());
    }
    fail("unknown function '{}'; there are {}", call.text, join(known, ", "));
  }

  std::string_view rest_;
  int depth_ = 0;
};

std::string operand_text(const Formula& operand, size_t lowest_bare_level) {
  const std::string text = to_text(operand);
  return binding_level(operand) < lowest_bare_level ? "(" + text + ")" : text;
}

}  // namespace

Formula parse_formula(std::string_view text) {
  if (text.size() > kLongestFormula) fail("the formula is over {} characters", kLongestFormula);
  return Parser(text).whole();
}

std::string to_text(const Formula& formula) {
  if (formula.kind == Kind::kFact) return "$" + formula.text;
  if (formula.kind != Kind::kCall) return formula.text;
  const size_t level = binding_level(formula);
  if (level < kOperandLevel) {
    return fmt::format("{} {} {}", operand_text(formula.operands[0], level), formula.text,
                       operand_text(formula.operands[1], level + 1));
  }
  std::vector<std::string> operands;
  operands.reserve(formula.operands.size());
  for (const Formula& operand : formula.operands) operands.push_back(to_text(operand));
  return fmt::format("{}({})", formula.text, join(operands, ", "));
}

}  // namespace waveprof::metrics
