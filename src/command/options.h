// How commands declare their flags. CLI11 does the parsing, behind this header because it is slow
// to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace waveprof {

// These throw a UsageError when `word` is not of the type.
void parse_word(const std::string& word, std::string& value);
void parse_word(const std::string& word, bool& value);
void parse_word(const std::string& word, int& value);
void parse_word(const std::string& word, int64_t& value);
void parse_word(const std::string& word, uint32_t& value);
void parse_word(const std::string& word, uint64_t& value);
void parse_word(const std::string& word, double& value);

template <class T>
void parse_word(const std::string& word, std::optional<T>& value) {
  parse_word(word, value.emplace());
}

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option label(const std::string& name) const;  // what help calls the value, such as DIR
  Option choices(const std::vector<std::string>& words) const;
  Option required() const;
  Option hidden() const;
  Option excludes(Option other) const;
  bool given() const;  // after parsing

 private:
  CLI::Option* option_;
};

// `names` is a list such as "-d,--output-directory", or one bare word for a positional argument.
// Two-letter short names (-MI) work when the option has a long name too.
class Options {
 public:
  using Words = std::vector<std::string>;
  static constexpr int kUnlimited = -1;

  explicit Options(CLI::App& app) : app_(app) {}

  // Later options are listed under this heading.
  void group(std::string title) { group_ = std::move(title); }
  void epilogue(const std::string& text);

  // `action` runs once for each use of the option, in command-line order, with its words.
  Option each(std::string_view names, int min_words, int max_words,
              std::function<void(const Words&)> action, const std::string& help);

  // --name, or --name=false.
  Option flag(std::string_view names, bool& value, const std::string& help);

  // As flag(), but `--name off` works too. For bool or optional<bool>.
  template <class T>
  Option toggle(std::string_view names, T& value, const std::string& help) {
    const auto set = [&value](const Words& words) {
      parse_word(words.empty() ? "true" : words[0], value);
    };
    return each(names, 0, 1, set, help).label("[BOOL]");
  }

  // One word; the last use counts.
  template <class T>
  Option value(std::string_view names, T& value, const std::string& help) {
    return each(names, 1, 1, [&value](const Words& words) { parse_word(words[0], value); }, help);
  }

  // The words up to the next option; every use adds to the list.
  template <class T>
  Option list(std::string_view names, std::vector<T>& values, const std::string& help) {
    const auto append = [&values](const Words& words) {
      for (const std::string& word : words) parse_word(word, values.emplace_back());
    };
    return each(names, 1, kUnlimited, append, help);
  }

  // A flag of AMD's that cannot work here: using it is a UsageError that gives `reason`.
  Option refused(std::string_view names, const std::string& reason);

  // The program to run: everything after "--", or from the first word that is not an option's.
  void target_command(Words& command);

  // Also true for a flag that is not known, which parse() refuses.
  bool takes_list(const std::string& flag) const;

  // Returns false when help was asked for, and printed.
  bool parse(Words arguments);
  const Words& arguments() const { return arguments_; }  // as typed

 private:
  std::string without_two_letter_names(std::string_view names);

  CLI::App& app_;
  std::string group_ = "Options";
  Words arguments_;
  Words* command_ = nullptr;
  std::vector<std::pair<std::string, std::string>> two_letter_names_;
};

}  // namespace waveprof
