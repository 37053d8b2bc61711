#include "formats/capture/symbolizer.h"

#include "binary/sass.h"
#include "binary/symbolizer.h"
#include "formats/capture/amd_instructions.h"

namespace waveprof::formats {
namespace {

class CaptureSymbolizer : public capture::Symbolizer {
 public:
  void resolve(std::string_view module_path, std::string_view build_id, uint64_t address,
               model::Catalog& catalog, std::vector<model::FrameId>& frames) override {
    host_->resolve(module_path, build_id, address, catalog, frames);
  }

  void describe(const std::string& code_object_path, model::Instruction& row,
                model::Catalog& catalog) override {
    if (code_object_path.ends_with(".cubin")) {
      sass_.describe(code_object_path, row, catalog);
    } else {
      amd_.describe(code_object_path, row, catalog);
    }
  }

 private:
  binary::SassListings sass_;
  AmdInstructions amd_;
  std::unique_ptr<capture::Symbolizer> host_ = binary::make_symbolizer();
};

}  // namespace

std::shared_ptr<capture::Symbolizer> make_capture_symbolizer() {
  return std::make_shared<CaptureSymbolizer>();
}

}  // namespace waveprof::formats
