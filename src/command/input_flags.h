// The flags that commands share for what they read and where their results go.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/options.h"
#include "formats/export.h"
#include "report/result_view.h"
#include "trace/open.h"

namespace waveprof {

void declare_inputs(Options& options, std::vector<std::string>& paths);
void declare_kernel_names(Options& options, trace::Selection& selection);
void declare_selection(Options& options, trace::Selection& selection);
void declare_layout(Options& options, formats::ExportOptions& layout);

// trace::open(), which then says on stderr which files it passed over.
trace::Recording open_inputs(const std::vector<std::string>& paths, trace::Selection selection = {},
                             trace::Purpose purpose = trace::Purpose::kEvents);

// "csv", or "csv,json".
void add_formats(const std::string& word, std::vector<formats::Format>& formats);

// -d and -o, with the defaults of AMD's rocpd when called by that name.
struct OutputFlags {
  void declare(Options& options, const std::string& amd_name);
  bool is_given() const { return !folder.empty() || !name.empty(); }
  // With %keys% filled in.
  std::string path_of(const std::string& file) const;

  std::string folder;
  std::string name;
};

// --format, and where a table in that format goes: to stdout, unless -d or -o ask for a file.
struct TableFlags : OutputFlags {
  void declare_with_format(Options& options, const std::string& amd_name);
  bool goes_to_file() const { return format != "console" && is_given(); }
  void write(const std::string& file, const std::vector<std::string>& columns,
             const report::RowReader& next_row) const;

  std::string format = "console";
};

}  // namespace waveprof
