#include <set>

#include "base/error.h"
#include "base/output_keys.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "formats/io/input_file.h"
#include "formats/rocpd/package.h"

namespace waveprof::compat {
namespace {

class Package : public Command {
 public:
  void declare(Options& options) override {
    declare_inputs(options, paths_);
    options.flag("-c,--consolidate", consolidate_, "Copy the databases into the package's folder");
    options.flag("--copy", consolidate_, "The same; inputs are never moved");
    options.value("-d,--output-path", folder_, "The package's folder, before .rpdb").label("DIR");
  }

  int run() override {
    const trace::Recording inputs = open_inputs(paths_);
    if (folder_.empty())
      folder_ = consolidate_ ? OutputKeys({}).expand("rocpd-%launch_time%") : ".";
    if (folder_ != "." && !file_name(folder_).ends_with(".rpdb")) {
      folder_ = join_path(parent_folder(folder_), file_name(folder_) + ".rpdb");
    }
    std::vector<std::string> databases;
    for (const formats::Input& input : inputs.files()) {
      if (!input.is("rocpd")) {
        fail("{} is not a rocpd database; convert it with -f rocpd first", input.path);
      }
      databases.push_back(consolidate_ ? copy_in(input) : input.path);
    }
    const std::string index = join_path(folder_, "index.yaml");
    formats::write_package_index(databases, index);
    fmt::print("{}\n", index);
    return 0;
  }

 private:
  std::string copy_in(const formats::Input& input) {
    const std::string name(formats::without_compression_suffix(file_name(input.path)));
    std::string path = join_path(folder_, name);
    for (int copy = 2; !taken_.insert(path).second; ++copy) {
      path = join_path(folder_, fmt::format("{}_{}", copy, name));
    }
    if (absolute_path(path) == absolute_path(input.path)) return path;
    write_file(path, MappedFile(input.readable_path).bytes());
    return path;
  }

  std::vector<std::string> paths_;
  std::string folder_;
  bool consolidate_ = false;
  std::set<std::string> taken_;
};

const Registration<Package> kRegistration(
    {"", "List rocpd databases in an index.yaml, so that they open as one", {"rocpd package"}});

}  // namespace
}  // namespace waveprof::compat
