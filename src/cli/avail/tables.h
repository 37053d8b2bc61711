#pragma once

#include "cli/avail/listing.h"
#include "compat/settings/path_keys.h"
#include "compat/settings/settings.h"

namespace waveprof::cli {

// Which columns to show, beside the name.
struct AvailColumns {
  bool value = true;
  bool availability = true;
  bool data_type = false;
  bool string_ids = false;
  bool file_name = false;
  bool description = false;
  bool categories = false;
};

// Advanced settings are listed when asked for, or when the user has set them. With `keys`, values
// are shown expanded.
Listing list_settings(const compat::Settings& settings, const AvailColumns& columns, bool advanced,
                      const compat::PathKeys* keys);
Listing list_components(const AvailColumns& columns);
Listing list_counters(const AvailColumns& columns);
// With `keys`, there is a column of values.
Listing list_keys(const compat::PathKeys* keys, bool markdown);
// Sorted, each with its prefix.
std::vector<std::string> list_categories();

}  // namespace waveprof::cli
