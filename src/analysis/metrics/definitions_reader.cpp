#include "analysis/metrics/definitions_reader.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using Kind = Formula::Kind;

constexpr size_t kLongestChain = 100;

bool is_chip_name(const std::string& key) {
  return std::any_of(architectures().begin(), architectures().end(),
                     [&](const Architecture& other) { return other.answers_to(key); });
}

// Replaces each <key> of `values` in `text`.
std::string fill_in(std::string text, const YamlEntry& values) {
  for (const YamlEntry& value : values.map()) {
    text = replace_all(text, "<" + value.key + ">", value.text());
  }
  return text;
}

Formula read_formula(const YamlEntry& entry, const YamlEntry& values = {}) {
  if (!entry) return {};
  const std::string text = fill_in(entry.text(), values);
  try {
    return parse_formula(text);
  } catch (const Error& error) {
    entry.reject(error.what());
  }
}

// AMD's counters start with a capital, and NVIDIA's have two underscores in a row.
bool looks_like_counter(const std::string& name) {
  return std::isupper(static_cast<unsigned char>(name[0])) != 0 ||
         name.find("__") != std::string::npos;
}

}  // namespace

const YamlEntry& for_chip(const YamlEntry& entry, const Architecture& architecture) {
  static const YamlEntry absent;
  if (entry.kind != YamlEntry::Kind::kMap) return entry;
  for (const YamlEntry& choice : entry.children) {
    if (choice.key == "default" || architecture.answers_to(choice.key)) return choice;
    if (!is_chip_name(choice.key)) choice.reject("not the name or tag of a chip");
  }
  return absent;
}

std::vector<std::string> DefinitionsReader::read(const YamlEntry& file) {
  std::vector<std::string> names;
  for (const YamlEntry& term : file["terms"].map()) {
    if (term.kind == YamlEntry::Kind::kMap && term["formula"]) {
      std::vector<std::string> term_names;
      read_definition(term, term_names);
    } else if (const YamlEntry& formula = for_chip(term, *catalogue_.architecture)) {
      add({.name = term.key, .formula = read_formula(formula)}, term);
    }
  }
  for (const YamlEntry& unit : file["counts"].map()) {
    for (const YamlEntry& count : unit.map()) {
      const std::vector<YamlEntry>& parts = count.list();
      if (parts.size() != 2) count.reject("expected [formula, explanation]");
      add({count.key, unit.key, parts[1].text(), read_formula(parts[0]), {}, {}, true}, count);
      names.push_back(to_lower(count.key));
    }
  }
  for (const YamlEntry& metric : file["metrics"].map()) read_definition(metric, names);
  return names;
}

void DefinitionsReader::read_definition(const YamlEntry& entry, std::vector<std::string>& names) {
  entry.allow_only({"formula", "count", "unit", "about", "peak", "measured", "each"});
  const bool is_count = static_cast<bool>(entry["count"]);
  if (is_count && entry["formula"]) entry.reject("give either 'formula' or 'count'");
  const Architecture& chip = *catalogue_.architecture;
  const YamlEntry& formula = for_chip(entry.required(is_count ? "count" : "formula"), chip);
  if (!formula) return;
  const std::vector<YamlEntry> once(1);
  for (const YamlEntry& values : entry["each"] ? entry["each"].list() : once) {
    Metric metric{fill_in(entry.key, values),
                  fill_in(for_chip(entry["unit"], chip).text(), values),
                  fill_in(for_chip(entry["about"], chip).text(), values),
                  read_formula(formula, values),
                  read_formula(for_chip(entry["peak"], chip), values),
                  read_formula(for_chip(entry["measured"], chip), values),
                  is_count};
    if (metric.peak.empty() && metric.unit == "%") metric.peak = parse_formula("100");
    names.push_back(to_lower(metric.name));
    add(std::move(metric), entry);
  }
}

void DefinitionsReader::add(Metric metric, const YamlEntry& source) {
  metric.name = to_lower(metric.name);
  const std::string name = metric.name;
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
    source.reject("a name is made of letters, digits, '_' and '.', and starts with a letter");
  }
  const YamlEntry*& known_source = sources_[name];
  if (known_source != nullptr && known_source->path == source.path) {
    source.reject(fmt::format("'{}' is defined on line {} too", name, known_source->line));
  }
  known_source = &source;
  catalogue_.metrics[name] = std::move(metric);
}

void DefinitionsReader::resolve(Formula& formula, const YamlEntry& source) const {
  for (Formula& operand : formula.operands) resolve(operand, source);
  if (formula.kind == Kind::kCall && formula.text == "peak") {
    const Formula& operand = formula.operands[0];
    if (operand.kind != Kind::kName || catalogue_.at(operand.text).peak.empty()) {
      source.reject(fmt::format("'{}' is not a metric with a peak", to_text(operand)));
    }
  }
  if (formula.kind != Kind::kName) return;
  // Placeholders such as <type> bring capitals into names.
  const std::string name = to_lower(formula.text);
  if (formula.text != to_upper(formula.text) && catalogue_.find(name) != nullptr) {
    formula.text = name;
  } else if (looks_like_counter(formula.text)) {
    formula.kind = Kind::kCounter;
  } else {
    try {
      catalogue_.at(name);
    } catch (const Error& error) {
      source.reject(error.what());
    }
  }
}

void DefinitionsReader::check_for_circles(const Formula& formula, std::vector<std::string>& trail) {
  const bool is_peak = formula.kind == Kind::kCall && formula.text == "peak";
  if (!is_peak && formula.kind != Kind::kName) {
    for (const Formula& operand : formula.operands) check_for_circles(operand, trail);
    return;
  }
  const Metric& metric = catalogue_.at(is_peak ? formula.operands[0].text : formula.text);
  const std::string step = to_text(formula);
  if (free_of_circles_.contains(step)) return;
  const bool repeats = std::find(trail.begin(), trail.end(), step) != trail.end();
  trail.push_back(step);
  const YamlEntry& source = *sources_.at(metric.name);
  if (repeats) source.reject(fmt::format("defined by itself: {}", join(trail, " -> ")));
  if (trail.size() > kLongestChain) {
    source.reject(fmt::format("definitions build on each other over {} deep", kLongestChain));
  }
  check_for_circles(is_peak ? metric.peak : metric.formula, trail);
  trail.pop_back();
  free_of_circles_.insert(step);
}

void DefinitionsReader::resolve_all() {
  for (auto& [name, metric] : catalogue_.metrics) {
    for (Formula* formula : {&metric.formula, &metric.peak, &metric.measured_peak}) {
      resolve(*formula, *sources_.at(name));
    }
  }
  std::vector<std::string> trail;
  for (const auto& [name, metric] : catalogue_.metrics) {
    check_for_circles({Kind::kName, name}, trail);
    check_for_circles(metric.peak, trail);
  }
}

Formula DefinitionsReader::resolved_formula(const YamlEntry& entry) const {
  Formula formula = read_formula(entry);
  resolve(formula, entry);
  return formula;
}

}  // namespace waveprof::metrics
