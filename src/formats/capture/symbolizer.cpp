#include "formats/capture/symbolizer.h"

#include <fmt/core.h>

#include "base/files.h"

namespace waveprof::formats {
namespace {

class CaptureSymbolizer : public capture::Symbolizer {
 public:
  void resolve(std::string_view module_path, std::string_view /*build_id*/, uint64_t address,
               model::Catalog& catalog, std::vector<model::FrameId>& frames) override {
    const std::string name = fmt::format("{}+{:#x}", file_name(module_path), address);
    frames.push_back(catalog.add(model::Frame{catalog.intern(name), catalog.intern(module_path)}));
  }
};

}  // namespace

std::shared_ptr<capture::Symbolizer> make_capture_symbolizer() {
  return std::make_shared<CaptureSymbolizer>();
}

}  // namespace waveprof::formats
