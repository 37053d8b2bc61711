// The GPU code of one process, from code objects or from listings. A code object is opened when a
// trace first points into it, and a function is disassembled when a wave first enters it.
// Once everything is added, any number of threads may read.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "binary/amdgpu/code_object.h"
#include "threadtrace/funcmap.h"
#include "threadtrace/instruction_table.h"

namespace waveprof::threadtrace {

struct CodeLine {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string text;
  std::string source;  // "file:line", then " -> file:line" for each call it was inlined through
};

struct CodeFunction {
  uint64_t code_object_id = 0;
  std::string name;             // mangled, or ""
  std::vector<CodeLine> lines;  // in order of address; never empty
};

class Program : public InstructionSource {
 public:
  void add_code_object(uint64_t id, std::function<binary::ElfFile()> open);
  void add_listed(CodeFunction function);  // takes the place of a code object's own text
  void add_funcmap(uint64_t id, Funcmap funcmap);
  // For traces that do not announce their code objects. Size 0 means up to the next one.
  void set_load_range(uint64_t id, uint64_t address, uint64_t size = 0);
  bool remove(uint64_t id);
  bool has_code(uint64_t id) const;

  std::optional<InstructionText> fetch(Pc pc) override;
  Pc locate(uint64_t address) override;
  int generation_at(Pc pc) override;
  std::string explain_missing(Pc pc) override;

  const Funcmap* funcmap(uint64_t id);  // or null
  std::string function_name(Pc pc);     // mangled, or ""

  // These look up source lines too. One thread at a time may call them.
  std::vector<const CodeFunction*> functions_holding(const std::set<PcKey>& pcs);
  std::vector<const CodeFunction*> all_functions();  // throws for an unreadable code object

 private:
  struct Unit {
    std::function<binary::ElfFile()> open;
    std::unique_ptr<binary::amdgpu::CodeObject> object;
    std::string error;  // why there is no object
    bool is_listed = false;
    std::map<uint64_t, CodeFunction> functions;  // by first address
    std::vector<CodeFunction*> without_sources;
    std::optional<Funcmap> funcmap;
    std::optional<uint64_t> load_address;
    uint64_t load_size = 0;
  };

  Unit* opened(uint64_t id);
  CodeFunction* function_at(Pc pc);
  void add_sources();

  std::mutex mutex_;
  std::map<uint64_t, Unit> units_;
};

}  // namespace waveprof::threadtrace
