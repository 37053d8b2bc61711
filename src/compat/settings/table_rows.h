// How the table is written down; only table.cpp and table_rows.cpp need this.
#pragma once

#include <span>

#include "compat/settings/table.h"

namespace waveprof::compat {

struct SettingRow {
  const char* name;
  Setting::Type type;
  const char* initial;
  const char* description;
  const char* more_categories = "";
  const char* choices = "";
};

struct SettingSection {
  const char* categories;  // the first one names the section
  std::span<const SettingRow> rows;
};

std::span<const SettingSection> setting_sections();

}  // namespace waveprof::compat
