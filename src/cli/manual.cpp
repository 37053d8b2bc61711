// Man pages and shell completion, made from the parsers so that they cannot fall behind them.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/option_list.h"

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

std::string command_page(const CommandInfo& command, const std::vector<ListedOption>& options) {
  std::string page = page_start("waveprof-" + command.name, command.summary);
  std::string group;
  for (const ListedOption& option : options) {
    if (option.group != group) page += fmt::format(".SH \"{}\"\n", to_upper(option.group));
    group = option.group;
    page += ".TP\n.B\n" + roff_line(trim(join(option.names, ", ") + " " + option.label)) +
            roff_line(option.help);
  }
  return page + ".SH \"SEE ALSO\"\n.BR waveprof (1)\n";
}

std::string completion_case(const CommandInfo& command, const std::vector<ListedOption>& options) {
  std::vector<std::string> names;
  for (const ListedOption& option : options) {
    if (!option.help.starts_with("Refused"))
      names.insert(names.end(), option.names.begin(), option.names.end());
  }
  return fmt::format("      {}) words='{}' ;;\n", command.name, join(names, " "));
}

constexpr char kCompletion[] = R"(_waveprof() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $typed == -* && " ${{COMP_WORDS[*]:1:COMP_CWORD-1}} " != *" -- "* ]]; then
    case ${{COMP_WORDS[1]}} in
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
    std::string index = page_start("waveprof", "a GPU and CPU profiler") + ".SH COMMANDS\n";
    std::vector<std::string> names;
    std::string cases;
    for (const CommandInfo& command : listed) {
      const std::vector<ListedOption> options = list_options(command);
      write_file(fmt::format("{}/man/man1/waveprof-{}.1", folder_, command.name),
                 command_page(command, options));
      index +=
          fmt::format(".TP\n.BR waveprof\\-{} (1)\n{}", command.name, roff_line(command.summary));
      names.push_back(command.name);
      cases += completion_case(command, options);
    }
    write_file(folder_ + "/man/man1/waveprof.1",
               index + ".SH \"SEE ALSO\"\nThe manual, in share/doc/waveprof.\n");
    write_file(folder_ + "/bash-completion/completions/waveprof",
               fmt::format(kCompletion, join(names, " "), cases));
    return 0;
  }

 private:
  std::string folder_;
};

const Registration<Manual> kRegistration({"manual", "Write the man pages and bash completion"});

}  // namespace
}  // namespace waveprof::cli
