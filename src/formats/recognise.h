#pragma once

#include <memory>
#include <string>

#include "base/files.h"
#include "formats/io/sqlite.h"
#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {

// A file or capture, and what its content says it is.
struct Input {
  enum class Kind {
    kCapture,
    kRocpd,
    kRocprofJson,
    kRocprofCsv,
    kLegacyDatabase,
    kLegacyCsv,
    kTorchTrace,
    kPackageIndex,
    kRefused,  // known, and not read
    kUnknown,
  };

  Kind kind;
  std::string path;
  std::string refusal;  // why it is kRefused or kUnknown
  CsvKind csv_kind = CsvKind::kUnknown;

  // A pipe or a compressed database is copied to where it can be read, for as long as this lives.
  std::string readable_path = path;
  std::shared_ptr<TemporaryFolder> copy_folder;
  // Left open by recognise(), since parsing its schema is most of the work on a small one.
  std::shared_ptr<const Database> database;

  std::shared_ptr<const Database> open_database() const;
};

Input recognise(const std::string& path);

}  // namespace waveprof::formats
