#include "binary/symbolizer.h"

#include <map>
#include <unordered_map>

#include "binary/module_symbols.h"

namespace waveprof::binary {
namespace {

class FileSymbolizer final : public capture::Symbolizer {
 public:
  void resolve(std::string_view module_path, std::string_view build_id, uint64_t address,
               model::Catalog& catalog, std::vector<model::FrameId>& frames) override {
    const std::string path(module_path);
    Module& module =
        modules_.try_emplace({path, std::string(build_id)}, path, build_id).first->second;
    if (!module.symbols.problem().empty()) catalog.add_note(module.symbols.problem());
    std::vector<SourceFrame>& found = module.resolved[address];
    if (found.empty()) found = module.symbols.frames_at(address);

    for (auto frame = found.rbegin(); frame != found.rend(); ++frame) {
      frames.push_back(
          catalog.add(model::Frame{.function = catalog.intern(frame->function),
                                   .module = catalog.intern(module_path),
                                   .file = catalog.intern(frame->source.file),
                                   .line = frame->source.line,
                                   .flags = frame == found.rbegin() ? 0 : model::Frame::kInlined}));
    }
  }

 private:
  struct Module {
    Module(const std::string& path, std::string_view build_id) : symbols(path, build_id) {}

    ModuleSymbols symbols;
    std::unordered_map<uint64_t, std::vector<SourceFrame>> resolved;
  };

  std::map<std::pair<std::string, std::string>, Module> modules_;
};

}  // namespace

std::unique_ptr<capture::Symbolizer> make_symbolizer() {
  return std::make_unique<FileSymbolizer>();
}

}  // namespace waveprof::binary
