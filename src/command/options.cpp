#include "command/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "command/command.h"
#include "command/introductions.h"
#include "command/option_list.h"
#include "command/parse_flags.h"
#include "report/terminal.h"

namespace waveprof {
namespace {

template <class Number, class Parsed>
void store(const std::string& word, const std::optional<Parsed>& parsed, Number& value,
           std::string_view expected) {
  if (!parsed) fail_usage("expected {}, found '{}'", expected, word);
  if constexpr (std::is_integral_v<Number> && !std::is_same_v<Number, bool>) {
    if (!std::in_range<Number>(*parsed)) fail_usage("{} is out of range", word);
  }
  value = static_cast<Number>(*parsed);
}

// Wraps descriptions, and leaves out the parser's notes on how options combine.
class HelpFormatter : public CLI::Formatter {
 public:
  static constexpr size_t kColumn = 36;

  explicit HelpFormatter(Introduction introduction) : introduction_(std::move(introduction)) {
    column_width(kColumn);
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (introduction_.examples.empty()) return Formatter::make_help(app, name, mode);
    const std::string start =
        make_description(app) + make_usage(app, name) + "\n" + examples_text(introduction_);
    if (mode == CLI::AppFormatMode::All || introduction_.common_flags.empty()) {
      return start + make_positionals(app) + make_groups(app, mode) + make_footer(app);
    }
    std::vector<const CLI::Option*> common;
    common.reserve(introduction_.common_flags.size());
    for (const std::string_view flag : introduction_.common_flags) {
      common.push_back(app->get_option(std::string(flag)));
    }
    return start + make_positionals(app) + make_group("Common options", false, common) +
           fmt::format("\n'{} --help-all' lists every option.\n", app->get_name());
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string label = option->get_type_name();
    if (label.empty()) return "";
    const bool repeats = option->get_expected_max() > 1 && label.find("...") == std::string::npos;
    return fmt::format(" {}{}", label, repeats ? "..." : "");
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    const size_t width = std::max<size_t>(report::terminal_width(), 80) - kColumn;
    return std::string(trim(report::wrap(option->get_description(), 0, width)));
  }

 private:
  Introduction introduction_;
};

[[noreturn]] void reject_unknown(const CLI::App& app, const std::string& word) {
  if (!word.starts_with('-')) fail_usage("unexpected argument '{}'", word);
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const std::string guess = word.size() > 3 ? nearest(word.substr(0, word.find('=')), known) : "";
  if (!guess.empty()) fail_usage("unknown option {}; did you mean {}?", word, guess);
  fail_usage("unknown option {}; see '{} {}'", word, app.get_name(),
             app.get_help_all_ptr() != nullptr ? "--help-all" : "--help");
}

// Whether a word that `option` could do without is the program's name instead. That can be told
// where the option's label says what its values are.
bool is_program(const CLI::Option& option, const std::string& word) {
  const std::string label = option.get_type_name();
  const std::vector<std::string_view> choices = split(label, "{,}");
  bool is_no_value = label == "FILE";  // a file that can be run is no input
  if (label == "[BOOL]") is_no_value = !parse_boolean(word);
  if (label.starts_with('{')) is_no_value = std::ranges::count(choices, word) == 0;
  return is_no_value && !find_program(word).empty();
}

// For a command line without "--": puts one before a program that an option would swallow.
void mark_program(const CLI::App& app, Options::Words& words) {
  const CLI::Option* option = nullptr;
  int taken = 0;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->starts_with('-')) {
      option = app.get_option_no_throw(*word);
      taken = 0;
      continue;
    }
    if (option == nullptr || taken >= option->get_expected_max()) return;
    if (taken++ < option->get_expected_min() || !is_program(*option, *word)) continue;
    words.insert(word, "--");
    return;
  }
}

// For a command that takes inputs: gives each toggle its value where it would swallow an input.
void complete_toggles(const CLI::App& app, Options::Words& words) {
  for (size_t i = 0; i + 1 < words.size() && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    if (word.size() < 2 || word[0] != '-') continue;
    const CLI::Option* option = app.get_option_no_throw(word);
    if (option == nullptr || option->get_type_name() != "[BOOL]") continue;
    if (!parse_boolean(words[i + 1])) words.insert(words.begin() + ++i, "true");
  }
}

// The parser would take the second flag for the first one's value, and name a folder after it.
void check_values_are_given(const CLI::App& app, const Options::Words& words) {
  const CLI::Option* option = nullptr;
  int taken = 0;
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) {
      const bool is_value = option != nullptr && taken++ < option->get_expected_max();
      if (!is_value && app.get_prefix_command()) return;  // the rest is the program's
      continue;
    }
    const CLI::Option* next = app.get_option_no_throw(word);
    const bool lacks_value = option != nullptr && taken == 0 && option->get_expected_min() > 0;
    if (lacks_value && next != nullptr && word.starts_with("--"))
      fail_usage("{} needs its {} before {}", words[i - 1], option->get_type_name(), word);
    option = next;
    taken = 0;
  }
}

bool takes_inputs(const CLI::App& app) {
  return !app.get_options([](const CLI::Option* option) { return option->get_positional(); })
              .empty();
}

}  // namespace

void parse_word(const std::string& word, std::string& value) {
  value = word;
}

void parse_word(const std::string& word, bool& value) {
  store(word, parse_boolean(word), value, "true or false");
}

void parse_word(const std::string& word, int& value) {
  store(word, parse_integer(word), value, "a whole number");
}

void parse_word(const std::string& word, int64_t& value) {
  store(word, parse_integer(word), value, "a whole number");
}

void parse_word(const std::string& word, uint32_t& value) {
  store(word, parse_unsigned(word), value, "a whole number from 0");
}

void parse_word(const std::string& word, uint64_t& value) {
  store(word, parse_unsigned(word), value, "a whole number from 0");
}

void parse_word(const std::string& word, double& value) {
  store(word, parse_real(word), value, "a number");
  if (!std::isfinite(value)) fail_usage("expected a number, found '{}'", word);
}

Option Option::label(const std::string& name) const {
  return Option(option_->type_name(name));
}

Option Option::choices(const std::vector<std::string>& words) const {
  const std::string listed = join(words, ", ");
  option_->check([words, listed](const std::string& word) {
    const bool known = word.empty() || std::find(words.begin(), words.end(), word) != words.end();
    return known ? std::string() : fmt::format("'{}' is not one of {}", word, listed);
  });
  return label(fmt::format("{{{}}}", join(words, ",")));
}

Option Option::required() const {
  return Option(option_->required());
}

Option Option::hidden() const {
  return Option(option_->group(""));
}

Option Option::excludes(Option other) const {
  return Option(option_->excludes(other.option_));
}

bool Option::given() const {
  return option_->count() > 0;
}

void Options::epilogue(const std::string& text) {
  app_.footer(text);
}

// CLI11 reads -MI as -M -I, so such names are rewritten to the long one before it sees them.
std::string Options::without_two_letter_names(std::string_view names) {
  const std::vector<std::string_view> all = split(names, ",");
  std::vector<std::string> kept;
  for (const std::string_view name : all) {
    if (name.size() > 2 && name[0] == '-' && name[1] != '-') {
      two_letter_names_.emplace_back(name, all.back());
    } else {
      kept.emplace_back(name);
    }
  }
  return join(kept, ",");
}

Option Options::each(std::string_view names, int min_words, int max_words,
                     std::function<void(const Words&)> action, const std::string& help) {
  const std::string shown(split(names, ",").back());
  const auto run = [action = std::move(action), shown, min_words](Words words) {
    // An option used without its optional words arrives as one empty word.
    if (min_words == 0) std::erase(words, "");
    try {
      action(words);
    } catch (const UsageError& error) {
      fail_usage("{}: {}", shown, error.what());
    }
    return true;
  };
  const size_t known_before = two_letter_names_.size();
  const std::string plain_names = without_two_letter_names(names);
  const bool has_two_letters = two_letter_names_.size() > known_before;
  const std::string text =
      has_two_letters ? fmt::format("({}) {}", two_letter_names_.back().first, help) : help;
  CLI::Option* option = app_.add_option(plain_names, CLI::callback_t(run), text);
  option->expected(min_words, max_words)->allow_extra_args(max_words < 0 || max_words > 1);
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->group(group_);
  if (names.starts_with('-')) option->trigger_on_parse();
  return Option(option->type_name(max_words == 0 ? "" : "VALUE"));
}

Option Options::flag(std::string_view names, bool& value, const std::string& help) {
  const auto set = [&value](const Words& words) {
    parse_word(words.empty() ? "true" : words[0], value);
  };
  return each(names, 0, 0, set, help);
}

Option Options::refused(std::string_view names, const std::string& reason) {
  const auto refuse = [reason](const Words&) { throw UsageError(reason); };
  return each(names, 0, kUnlimited, refuse, "Refused: " + reason).label("");
}

void Options::target_command(Words& command) {
  command_ = &command;
  app_.prefix_command();
  app_.get_formatter()->label("OPTIONS", "OPTIONS] -- COMMAND [ARGUMENTS");
}

bool Options::takes_list(const std::string& flag) const {
  const CLI::Option* option = app_.get_option_no_throw(flag);
  return option == nullptr || option->get_expected_max() > 1;
}

bool Options::parse(Words arguments) {
  arguments_ = arguments;
  if (command_ != nullptr && std::count(arguments.begin(), arguments.end(), "--") == 0)
    mark_program(app_, arguments);
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  const Words after_dashes(dashes, arguments.end());
  if (command_ != nullptr) arguments.erase(dashes, arguments.end());
  Words words = arguments;
  for (std::string& word : words) {
    for (const auto& [short_name, long_name] : two_letter_names_) {
      if (word == short_name) word = long_name;
    }
  }
  if (command_ == nullptr && takes_inputs(app_)) complete_toggles(app_, words);
  check_values_are_given(app_, words);
  Words reversed(words.rbegin(), words.rend());
  app_.allow_extras();
  try {
    app_.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app_.help());
    return false;
  } catch (const CLI::CallForAllHelp&) {
    fmt::print("{}", app_.help("", CLI::AppFormatMode::All));
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  Words rest = app_.remaining();
  if (command_ == nullptr) std::erase(rest, "--");
  if (!rest.empty() && (command_ == nullptr || rest[0].starts_with('-'))) {
    reject_unknown(app_, rest[0]);
  }
  if (command_ == nullptr) return true;
  // The program's own words are taken as typed, and a "--" after its name is one of them.
  command_->assign(arguments.end() - rest.size(), arguments.end());
  const size_t skipped = rest.empty() && !after_dashes.empty() ? 1 : 0;
  command_->insert(command_->end(), after_dashes.begin() + skipped, after_dashes.end());
  return true;
}

std::vector<ListedOption> list_options(const CommandInfo& info) {
  CLI::App app;
  Options options(app);
  const std::unique_ptr<Command> command = info.create();
  command->declare(options);
  std::vector<ListedOption> listed;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    ListedOption& entry = listed.emplace_back();
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    entry.label = entry.names.empty() ? to_upper(option->get_name()) : option->get_type_name();
    entry.group = option->get_group();
    entry.help = option->get_description();
  }
  if (app.get_prefix_command())
    listed.push_back({{}, "-- COMMAND [ARGUMENT...]", "Options", "The program to run"});
  return listed;
}

void parse_flags(const std::vector<std::string>& words,
                 const std::function<void(Options&)>& declare) {
  CLI::App app("", "waveprof summary");
  app.set_help_flag();
  Options options(app);
  declare(options);
  options.parse(words);
}

int run_command(const CommandInfo& info, const std::string& amd_name,
                const std::vector<std::string>& arguments) {
  CLI::App app(info.summary, amd_name.empty() ? "waveprof " + info.name : amd_name);
  // Under AMD's names, --help is the whole list, as it is in AMD's tools.
  app.formatter(std::make_shared<HelpFormatter>(amd_name.empty() ? introduction_of(info.name)
                                                                 : Introduction{}));
  if (amd_name.empty()) app.set_help_all_flag("--help-all", "List every option");
  if (amd_name.starts_with("rocprof-sys"))
    app.get_formatter()->label("Usage", fmt::format("[{}] Usage", amd_name));
  Options options(app);
  const std::unique_ptr<Command> command = info.create();
  command->amd_name = amd_name;
  command->declare(options);
  return options.parse(arguments) ? command->run() : 0;
}

}  // namespace waveprof
