// How a file format tells open() that it exists. Each folder of formats/ that can be read has a
// format.cpp with a FormatRegistration; nothing else names the formats.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::formats {

class Database;
class Importer;
struct InputFormat;

// A file or folder, and what its format could tell of it without reading it.
struct Input {
  std::string path;
  const InputFormat* format = nullptr;  // null if no format reads it
  std::string named_as;                 // the path that the user gave: this one, or a folder above

  std::string refusal;        // why none does
  bool is_known = false;      // it is refused as what it is, and not for being unknown
  bool only_repeats = false;  // such as statistics, which nobody misses beside their trace

  // A run may be there in several formats, and is then read from the most complete one.
  std::string run;  // what the paths of the run's files have in common; "" if it is always alone
  std::string merged_run;  // the run of a file that would hold this process and the others too
  int completeness = 0;
  int variant = 0;  // for the format's own use

  // These spare ordinary traces the work that counters need.
  bool has_counters = false;            // of single dispatches
  bool may_have_kernel_detail = false;  // counters or PC samples
  bool may_have_passes = false;         // more than one

  // A pipe, or a compressed file that is not read in order, is copied to where it can be read, for
  // as long as this lives.
  std::string readable_path = path;
  std::shared_ptr<TemporaryFolder> copy_folder;
  // Left open by recognise(), since parsing its schema is most of the work on a small one.
  std::shared_ptr<const Database> database;

  bool is(std::string_view format_name) const;
  std::shared_ptr<const Database> open_database() const;
  // The same for all names of a file, and for a compressed copy beside it.
  std::string identity() const;
  // Makes `readable_path` a copy that is neither a pipe nor compressed.
  void make_plain_copy();
  // For a format's recognise(): `return input.refuse("it is ...")`.
  bool refuse(std::string_view reason);
};

// What a format is recognised by. It is asked only about inputs that have this.
enum class Clue {
  kName,      // of a file, or of the files in a folder. Nothing has been read yet
  kBytes,     // of any file that is not SQLite
  kDatabase,  // SQLite, which is open in Input::database
  kJson,
  kText,  // any other text
};

enum class Content {
  kEvents,    // rows of the model
  kWorkload,  // the passes of `profile`, which trace/ joins
  kWaves,     // thread traces
};

struct InputFormat {
  std::string_view name;
  Clue clue;
  Content content = Content::kEvents;
  bool is_guess = false;     // its signs are weak, so the other formats are asked first
  bool is_original = false;  // it is read first, since what was converted from it holds less

  // Whether the input is of this format, which may still refuse it. `head` is its first 64 KiB.
  bool (*recognise)(Input& input, std::string_view head) = nullptr;

  // A format of events has one of these three.
  void (*read)(const Input& input, Importer& importer) = nullptr;
  void (*read_run)(std::span<const Input> files, Importer& importer) = nullptr;
  std::vector<Input> (*members)(const Input& index) = nullptr;  // of a file that lists others

  // In place of Input::has_counters, if that takes more than the head. It is rarely asked.
  bool (*find_counters)(const Input& input) = nullptr;
  // For a format whose files only make sense with the rest of their folder.
  bool (*is_under)(const std::string& folder) = nullptr;
};

class FormatRegistration {
 public:
  explicit FormatRegistration(const InputFormat& format);
};

// Those that guess come last.
std::span<const InputFormat> input_formats();

}  // namespace waveprof::formats
