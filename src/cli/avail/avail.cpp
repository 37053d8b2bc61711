#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/avail/config_files.h"
#include "cli/avail/tables.h"
#include "command/command.h"
#include "report/terminal.h"

namespace waveprof::cli {
namespace {

using Words = std::vector<std::string>;

bool has(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

class Avail : public Command {
 public:
  void declare(Options& options) override {
    options.list("pattern", words_, "Keeps rows with this in a cell or a category");
    options.group("[DEBUG OPTIONS]");
    options.toggle("--monochrome", monochrome_, "No colour, even with --highlight");
    options.toggle("--debug", debug_, "Say on stderr which rows the filters drop");
    options
        .each(
            "--verbose", 0, 1, [this](const Words&) { verbose_ = true; },
            "Say on stderr where each changed setting comes from")
        .label("[N]");
    declare_info(options);
    declare_filters(options);
    declare_columns(options);
    options.group("[DISPLAY OPTIONS]");
    options.value("-w,--column-width", style_.column_width, "Cut cells to this; 0: never")
        .label("N");
    options.value("-W,--max-total-width", total_width_, "Cut rows to this; 0: never").label("N");
    declare_output(options);
  }

  int run() override {
    settings_.load();
    for (const compat::Setting& setting : compat::all_settings()) {
      if (!verbose_ || !setting.replaced_by.empty() || !settings_.given(setting.name)) continue;
      inform("{}={}", settings_.where(setting.name), settings_.text(setting.name));
    }
    if (all_) {
      show_components_ = show_settings_ = show_counters_ = true;
      columns_ = {true, true, true, true, true, true, true};
    }
    columns_.value = !brief_;
    columns_.availability = !brief_ && !only_available_;
    resolve_categories();
    const compat::PathKeys keys({tag_}, &settings_);
    if (config_path_) {
      generate_configs(keys.expand(*config_path_), keys);
      return 0;
    }
    const std::string text = list_categories_ ? categories_text()
                             : list_domains_  ? domains_text()
                             : list_keys_     ? keys_text(expand_keys_ ? &keys : nullptr)
                                              : tables_text(expand_keys_ ? &keys : nullptr);
    output_.empty() ? fmt::print("{}", text) : write_file(keys.expand(output_), text);
    return 0;
  }

 private:
  void declare_info(Options& options) {
    options.group("[INFO OPTIONS]");
    options.flag("-S,--settings,--print-settings", show_settings_,
                 "List the settings (the default)");
    options.flag("-C,--components,--print-components", show_components_,
                 "List what a profile can measure");
    options.flag("-H,--hw-counters,--print-hw-counters", show_counters_,
                 "List the CPU's and the GPUs' counters");
    options.flag("-a,--all", all_, "All three, with every column");
    options.flag("--advanced", advanced_, "Include the advanced settings");
    options.flag("--list-categories", list_categories_, "List the categories");
    options.flag("--list-keys", list_keys_, "List the keys that paths may hold");
    options.flag("--expand-keys", expand_keys_, "Show keys with their values filled in");
    options.flag("--list-domains", list_domains_, "List the words of ROCPROFSYS_ROCM_DOMAINS");
    options.refused("--list-operations", "a domain's operations are the names of its functions")
        .hidden();
  }

  void declare_filters(Options& options) {
    options.group("[FILTER OPTIONS]");
    options.flag("-A,--available", only_available_, "Only what works on this machine");
    options.list("-r,--filter", cell_patterns_, "Keep rows with a matching cell; ~ drops them")
        .label("REGEX");
    options.list("-R,--category-filter", category_patterns_, "The same, on categories")
        .label("REGEX");
    options.flag("-i,--ignore-case", ignore_case_, "Patterns match either case");
    options.flag("-p,--hl,--highlight", highlight_, "Colour what matched");
    options.flag("--alphabetical", alphabetical_, "Sort components and counters by name");
  }

  void declare_columns(Options& options) {
    options.group("[COLUMN OPTIONS]");
    options.flag("-b,--brief", brief_, "No value or availability");
    options.flag("-d,--description", columns_.description, "Add descriptions");
    options.flag("-s,--string", columns_.string_ids, "Add the names that select a component");
    options.flag("-v,--value", columns_.data_type, "Add data types");
    options.flag("-f,--filename", columns_.file_name, "Add the name of a component's files");
    const auto choose = [this](const Words& words) {
      columns_.categories = true;
      categories_.insert(categories_.end(), words.begin(), words.end());
    };
    options
        .each("-c,--categories", 0, Options::kUnlimited, choose,
              "Add categories, and keep only rows in the named ones")
        .label("[CATEGORY]");
  }

  void declare_output(Options& options) {
    options.group("[OUTPUT OPTIONS]");
    const auto generate = [this](const Words& words) {
      config_path_ = words.empty() ? "rocprof-sys-config" : words[0];
    };
    options.each("-G,--generate-config", 0, 1, generate, "Write the settings as config files")
        .label("[FILE]");
    options.list("-F,--config-format", formats_, "Their formats").choices({"txt", "json", "xml"});
    options.value("-O,--output", output_, "Write the tables to a file").label("FILE");
    options.value("-t,--tag", tag_, "The program name that keys expand to").label("NAME");
    const Option markdown = options.flag("-M,--markdown", style_.markdown, "Markdown tables");
    options.flag("--csv", style_.csv, "CSV tables").excludes(markdown);
    options.value("--csv-separator", style_.separator, "In place of the comma").label("TEXT");
    options.flag("--force", force_, "Overwrite config files without asking");
  }

  // "core" stands for "settings::core".
  void resolve_categories() {
    const Words known = list_categories();
    Words resolved;
    for (const std::string& word : categories_) {
      const size_t before = resolved.size();
      for (const std::string& name : known) {
        if (name == word || name.ends_with("::" + word)) resolved.push_back(name);
      }
      if (resolved.size() == before) {
        fail_usage("unknown category '{}'; --list-categories shows them", word);
      }
    }
    categories_ = resolved;
  }

  // For components a match of either kind is enough, as in rocprof-sys-avail.
  Listing filtered(Listing listing, bool either_kind = false) const {
    const PatternList by_cell(cell_patterns_, ignore_case_);
    const PatternList by_category(category_patterns_, ignore_case_);
    const PatternList by_any(words_, ignore_case_);
    either_kind = either_kind && !by_cell.empty() && !by_category.empty();
    std::erase_if(listing.rows, [&](const Listing::Row& row) {
      Words bare;
      for (const std::string& name : row.categories)
        bare.push_back(name.substr(name.rfind(':') + 1));
      Words categories = row.categories;
      categories.insert(categories.end(), bare.begin(), bare.end());
      Words everything = row.cells;
      everything.insert(everything.end(), bare.begin(), bare.end());
      const bool cell = by_cell.accepts(row.cells);
      const bool category = by_category.accepts(categories);
      const bool named = std::any_of(categories.begin(), categories.end(),
                                     [this](const std::string& c) { return has(categories_, c); });
      const bool kept = (either_kind ? cell || category : cell && category) &&
                        by_any.accepts(everything) && (named || categories_.empty()) &&
                        (row.available || !only_available_);
      if (debug_ && !kept) inform("the filters drop {}", row.cells[0]);
      return !kept;
    });
    if (alphabetical_) {
      std::sort(listing.rows.begin(), listing.rows.end(),
                [](const Listing::Row& a, const Listing::Row& b) { return a.cells < b.cells; });
    }
    return listing;
  }

  bool names_category(std::string_view prefix) const {
    const auto in_table = [prefix](const std::string& name) { return name.starts_with(prefix); };
    return std::any_of(categories_.begin(), categories_.end(), in_table);
  }

  std::string tables_text(const compat::PathKeys* keys) {
    if (!show_components_ && !show_counters_ && !show_settings_) {
      show_settings_ = categories_.empty() || names_category("settings::");
      show_components_ = !show_settings_ && names_category("component::");
      show_counters_ = !show_settings_ && names_category("hw_counters::");
    }
    if (style_.separator.empty()) fail_usage("--csv-separator cannot be empty");
    const bool on_terminal = output_.empty() && !style_.markdown && isatty(STDOUT_FILENO) != 0;
    style_.total_width = total_width_.value_or(on_terminal ? report::terminal_width() : 0);
    Words shown = cell_patterns_;
    shown.insert(shown.end(), words_.begin(), words_.end());
    const PatternList highlighted(shown, ignore_case_);
    ListingStyle style = style_;
    if (highlight_ && !monochrome_) style.highlight = &highlighted;
    Words tables;
    if (show_components_)
      tables.push_back(render(filtered(list_components(columns_), true), style));
    if (show_settings_) {
      tables.push_back(
          render(filtered(list_settings(settings_, columns_, advanced_, keys)), style));
    }
    if (show_counters_) tables.push_back(render(filtered(list_counters(columns_)), style));
    return join(tables, "\n");
  }

  static std::string categories_text() {
    return fmt::format("Categories:\n    {}\n", join(list_categories(), "\n    "));
  }

  static std::string domains_text() {
    const Words& domains = compat::find_setting("ROCM_DOMAINS")->choices;
    return fmt::format("Domains:\n    {}\n", join(domains, "\n    "));
  }

  std::string keys_text(const compat::PathKeys* keys) const {
    const Listing listing = list_keys(keys, style_.markdown);
    if (style_.markdown || style_.csv) return render(listing, style_);
    std::string text = "Output Keys:\n";
    for (const Listing::Row& row : listing.rows) {
      text += fmt::format("    {:<14} :: ", row.cells[0]);
      if (keys != nullptr) text += fmt::format("{:<32} :: ", printable(row.cells[1]));
      text += row.cells.back() + "\n";
    }
    return text;
  }

  void generate_configs(const std::string& path, const compat::PathKeys& keys) {
    compat::Settings values = settings_;
    std::vector<const compat::Setting*> chosen;
    for (const auto& row : filtered(list_settings(settings_, columns_, advanced_, nullptr)).rows) {
      const compat::Setting* setting = compat::find_setting(row.cells[0]);
      if (!setting->replaced_by.empty() || setting->name == "CONFIG_FILE") continue;
      chosen.push_back(setting);
      if (expand_keys_ && setting->name != "TIME_FORMAT") {
        values.set(setting->name, keys.expand(settings_.text(setting->name)));
      }
    }
    write_config_files({path, formats_, force_, amd_name.empty() ? "waveprof" : amd_name},
                       {values, chosen, columns_.description, columns_.categories});
  }

  compat::Settings settings_;
  AvailColumns columns_;
  ListingStyle style_;
  Words words_;
  Words cell_patterns_;
  Words category_patterns_;
  Words categories_;
  Words formats_;
  std::optional<std::string> config_path_;
  std::optional<uint64_t> total_width_;
  std::string output_;
  std::string tag_ = "rocprof-sys-avail";
  bool show_settings_ = false;
  bool show_components_ = false;
  bool show_counters_ = false;
  bool all_ = false;
  bool advanced_ = false;
  bool list_categories_ = false;
  bool list_domains_ = false;
  bool list_keys_ = false;
  bool expand_keys_ = false;
  bool only_available_ = false;
  bool ignore_case_ = false;
  bool highlight_ = false;
  bool alphabetical_ = false;
  bool brief_ = false;
  bool force_ = false;
  bool monochrome_ = false;
  bool debug_ = false;
  bool verbose_ = false;
};

const Registration<Avail> kRegistration({"avail",
                                         "List settings, profile components and counters",
                                         {"rocprof-sys-avail"}});

}  // namespace
}  // namespace waveprof::cli
