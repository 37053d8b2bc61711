#include "agent/operators/site.h"

#include <vector>

#include "agent/agent.h"
#include "agent/json_text.h"
#include "agent/operators/hash_cache.h"
#include "agent/operators/modules.h"
#include "base/python_file.h"

namespace waveprof::agent {
namespace {

constexpr uint64_t kKnownBit = uint64_t{1} << 32;
constexpr uint64_t kCompilerBit = uint64_t{1} << 33;
constexpr uint64_t kParametersBit = uint64_t{1} << 34;

constinit HashCache known_sites;
// The code of nn.Module.__call__, whose first local is the module.
constinit std::atomic<PyObject*> module_call = nullptr;

// Nothing if the innermost module has no name yet.
std::optional<uint64_t> hash_of_stack(PythonFrame frame) {
  Hasher hasher;
  PyObject* wanted = module_call.load(std::memory_order_relaxed);
  for (; frame; frame = frame.caller()) {
    PyObject* code = frame.code();
    hasher.add(reinterpret_cast<uintptr_t>(code) ^ frame.instruction() << 20);
    if (code != wanted) continue;
    const NamedModule* module = find_module(frame.local(0));
    if (module == nullptr) return std::nullopt;
    hasher.add(model::index_of(module->fields_id.load()));
    wanted = nullptr;
  }
  return hasher.hash();
}

// Inductor's file also has wrappers that run in every step, such as that of CUDA graphs.
bool is_compiler(std::string_view file, std::string_view function) {
  if (file.ends_with("_dynamo/convert_frame.py")) return true;
  return file.ends_with("_inductor/compile_fx.py") && function.find("compile") != function.npos;
}

bool makes_parameters(std::string_view file, std::string_view function) {
  return file.find("torch/nn/modules/") != file.npos &&
         (function == "__init__" || function == "_apply");
}

struct Lines {
  std::string source;  // the innermost outside PyTorch
  std::string user;    // the innermost outside any library
  std::string tuner;
  bool is_in_compiler = false;
  bool is_making_parameters = false;

  // Takes the frames from the innermost.
  void add(const PythonPlace& place) {
    const PythonFile owner = classify_python_file(place.file);
    if (owner == PythonFile::kRuntime) {
      if (is_kernel_tuner(place.file, place.function)) tuner = place.function;
      is_making_parameters |= makes_parameters(place.file, place.function);
      // The code that is being traced runs inside the compiler, so only the lines outside it count.
      if (is_compiler(place.file, place.function)) *this = {.is_in_compiler = true};
      return;
    }
    const std::string line = place.file + ":" + std::to_string(place.line);
    if (source.empty()) source = line;
    if (user.empty() && owner == PythonFile::kUser) user = line;
  }
};

void take_frame(PyObject* frame, Lines& lines) {
  // The reference is never given back, so that the hashed address cannot become other code's.
  auto* code = PYTHON_CALL(PyObject*, PyFrame_GetCode, frame);
  const PythonPlace place{text_attribute(code, "co_filename"), text_attribute(code, "co_name"),
                          PYTHON_CALL(int, PyFrame_GetLineNumber, frame)};
  if (module_call == nullptr && place.file.ends_with("torch/nn/modules/module.py") &&
      place.function == "_wrapped_call_impl") {
    module_call = code;
  }
  lines.add(place);
}

Lines find_lines() {
  Lines lines;
  auto* innermost = PYTHON_CALL(PyObject*, PyEval_GetFrame);
  PYTHON_CALL(void, Py_IncRef, innermost);
  for (Reference frame(innermost); frame.get() != nullptr;
       frame.reset(PYTHON_CALL(PyObject*, PyFrame_GetBack, frame.get()))) {
    take_frame(frame.get(), lines);
  }
  return lines;
}

std::string module_fields(PythonFrame frame) {
  std::vector<PyObject*> running;
  for (; frame; frame = frame.caller()) {
    if (frame.code() == module_call) running.push_back(frame.local(0));
  }
  return running.empty() ? "" : name_modules(running).fields;
}

// As the caches keep it. `json` starts as the module's fields.
uint64_t packed_site(std::string json, const Lines& lines) {
  const auto add = [&json](const char* key, const std::string& line) {
    if (!line.empty())
      json += (json.empty() ? "" : ",") + json_string(key) + ":" + json_string(line);
  };
  add("Source", lines.source);
  add("User line", lines.user);
  add("Tuner", lines.tuner);
  const model::StringId id = json.empty() ? model::StringId{} : intern("{" + json + "}");
  return model::index_of(id) | kKnownBit | (lines.is_in_compiler ? kCompilerBit : 0) |
         (lines.is_making_parameters ? kParametersBit : 0);
}

Site unpacked(uint64_t site) {
  return {model::StringId(static_cast<uint32_t>(site)), (site & kCompilerBit) != 0,
          (site & kParametersBit) != 0};
}

uint64_t describe_stack(PythonFrame innermost) {
  const HeldGil gil;
  const Lines lines = find_lines();
  return packed_site(module_fields(innermost), lines);
}

}  // namespace

Site site_of(PythonFrame innermost) {
  std::optional<uint64_t> hash = hash_of_stack(innermost);
  uint64_t site = hash ? known_sites.find(*hash) : 0;
  if (site == 0 && HeldGil::is_available()) {
    site = describe_stack(innermost);
    hash = hash_of_stack(innermost);
    if (hash) known_sites.keep(*hash, site);
  }
  return unpacked(site);
}

// No reference to the code can be taken, so more than its address goes into the hash.
Site site_without_gil(PythonFrame innermost) {
  Hasher hasher;
  const NamedModule* module = nullptr;
  PyObject* wanted = module_call.load(std::memory_order_relaxed);
  for (PythonFrame frame = innermost; frame; frame = frame.caller()) {
    hasher.add(frame.identity_of_code() ^ frame.instruction() << 20);
    if (frame.code() != wanted) continue;
    module = find_module(frame.local(0));
    if (module != nullptr) hasher.add(model::index_of(module->fields_id.load()));
    wanted = nullptr;
  }
  if (const uint64_t known = known_sites.find(hasher.hash())) return unpacked(known);
  Lines lines;
  for (PythonFrame frame = innermost; frame; frame = frame.caller()) lines.add(frame.place());
  const uint64_t site = packed_site(module != nullptr ? fields_of(*module) : "", lines);
  known_sites.keep(hasher.hash(), site);
  return unpacked(site);
}

}  // namespace waveprof::agent
