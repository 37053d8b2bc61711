// Man pages and shell completion, made from the parsers so that they cannot fall behind them.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/replacement.h"
#include "base/text.h"
#include "command/introductions.h"
#include "command/option_list.h"

namespace waveprof::cli {
namespace {

// A line of text; the empty glyph keeps a leading dot from being a request.
std::string roff_line(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ") +
         "\n";
}

std::string page_start(const std::string& name, const std::string& summary) {
  return fmt::format(".TH {} 1 \"\" waveprof\n.SH NAME\n{} \\- {}\n", to_upper(name), name,
                     summary);
}

bool is_positional(const ListedOption& option) {
  return option.names.empty();
}

std::string option_entry(const ListedOption& option) {
  return ".TP\n.B\n" + roff_line(trim(join(option.names, ", ") + " " + option.label)) +
         roff_line(option.help);
}

std::string examples_of(std::string_view command) {
  std::string text = ".SH EXAMPLES\n";
  for (const Example& example : introduction_of(command).examples) {
    text += ".TP\n.B\n" + roff_line(fmt::format("waveprof {}", example.command)) +
            roff_line(example.purpose);
  }
  return text;
}

std::string command_page(const CommandInfo& command, const std::vector<ListedOption>& options) {
  std::string synopsis = "[OPTION...]";
  std::string arguments;
  std::string flags;
  std::string group;
  for (const ListedOption& option : options) {
    if (is_positional(option)) {
      synopsis += " " + option.label;
      arguments += option_entry(option);
      continue;
    }
    if (option.group != group && option.group != "Options")
      flags += fmt::format(".SS \"{}\"\n", option.group);
    group = option.group;
    flags += option_entry(option);
  }
  std::string page = page_start("waveprof-" + command.name, command.summary);
  page += fmt::format(".SH SYNOPSIS\n.B waveprof {}\n{}", command.name, roff_line(synopsis));
  page += examples_of(command.name);
  if (!arguments.empty()) page += ".SH ARGUMENTS\n" + arguments;
  page += ".SH OPTIONS\n" + flags;
  if (!command.amd_names.empty()) {
    page += ".SH \"AMD'S NAMES\"\nWith lib/waveprof/compat/bin on the path, it also answers to\n" +
            roff_line(join(command.amd_names, ", ") + ",") + "with AMD's defaults.\n";
  }
  return page + ".SH \"SEE ALSO\"\n.BR waveprof (1)\n";
}

constexpr char kIndex[] = R"(.SH SYNOPSIS
.B waveprof
COMMAND [OPTION...]
.SH COMMANDS
{}{}.SH "EXIT STATUS"
0 on success, 1 on failure, 2 for a mistake in the command line, and 3 when the gate of
.B diff
trips. A command that runs a program returns that program's status.
.SH "SEE ALSO"
The manual, from share/doc/waveprof/README.md.
)";

// The words of a label such as {csv,json}, or "".
std::string choices_of(const ListedOption& option) {
  if (!option.label.starts_with('{')) return "";
  return replace_all(option.label.substr(1, option.label.find('}') - 1), ",", " ");
}

// Cases on "COMMAND PREVIOUS-WORD WORD": a flag's name, or else one of its choices.
std::string completion_cases(const std::string& command, const std::vector<ListedOption>& options) {
  std::vector<std::string> names;
  std::string choice_cases;
  for (const ListedOption& option : options) {
    if (option.help.starts_with("Refused")) continue;
    const std::string choices = choices_of(option);
    for (const std::string& name : option.names) {
      names.push_back(name);
      if (!choices.empty())
        choice_cases += fmt::format("      '{} {} '*) words='{}' ;;\n", command, name, choices);
    }
  }
  return fmt::format("      '{} '*' -'*) words='{}' ;;\n{}", command, join(names, " "),
                     choice_cases);
}

constexpr char kCompletion[] = R"(_waveprof() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ " ${{COMP_WORDS[*]:1:COMP_CWORD-1}} " != *" -- "* ]]; then
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} $typed" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -o default -F _waveprof waveprof
)";

class Manual : public Command {
 public:
  void declare(Options& options) override {
    options.value("-d,--output-directory", folder_, "Where to write, such as ~/.local/share")
        .label("DIR")
        .required();
  }

  int run() override {
    std::vector<CommandInfo> listed = commands();
    std::erase_if(listed, [](const CommandInfo& command) { return command.name.empty(); });
    std::sort(listed.begin(), listed.end(),
              [](const auto& a, const auto& b) { return a.name < b.name; });
    std::string index;
    std::vector<std::string> names;
    std::string cases;
    for (const CommandInfo& command : listed) {
      const std::vector<ListedOption> options = list_options(command);
      write_file(allow_replacing(fmt::format("{}/man/man1/waveprof-{}.1", folder_, command.name)),
                 command_page(command, options));
      index +=
          fmt::format(".TP\n.BR waveprof\\-{} (1)\n{}", command.name, roff_line(command.summary));
      names.push_back(command.name);
      cases += completion_cases(command.name, options);
    }
    write_file(allow_replacing(folder_ + "/man/man1/waveprof.1"),
               page_start("waveprof", "a GPU and CPU profiler") +
                   fmt::format(kIndex, index, examples_of("")));
    write_file(allow_replacing(folder_ + "/bash-completion/completions/waveprof"),
               fmt::format(kCompletion, join(names, " "), cases));
    return 0;
  }

 private:
  std::string folder_;
};

const Registration<Manual> kRegistration({"manual", "Write the man pages and bash completion"});

}  // namespace
}  // namespace waveprof::cli
