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

struct Lines {
  std::string source;  // the innermost outside PyTorch
  std::string user;    // the innermost outside any library
  std::string tuner;
  bool is_in_compiler = false;
};

// Inductor's file also has wrappers that run in every step, such as that of CUDA graphs.
bool is_compiler(std::string_view file, std::string_view function) {
  if (file.ends_with("_dynamo/convert_frame.py")) return true;
  return file.ends_with("_inductor/compile_fx.py") && function.find("compile") != function.npos;
}

void take_frame(PyObject* frame, Lines& lines) {
  // The reference is never given back, so that the hashed address cannot become other code's.
  auto* code = PYTHON_CALL(PyObject*, PyFrame_GetCode, frame);
  const std::string file = text_attribute(code, "co_filename");
  const PythonFile owner = classify_python_file(file);
  if (owner == PythonFile::kRuntime) {
    const std::string function = text_attribute(code, "co_name");
    if (file.ends_with("nn/modules/module.py") && module_call == nullptr &&
        function == "_wrapped_call_impl") {
      module_call = code;
    }
    if (is_kernel_tuner(file, function)) lines.tuner = function;
    // The code that is being traced runs inside the compiler, so only the lines outside it count.
    if (is_compiler(file, function)) lines = {.is_in_compiler = true};
    return;
  }
  const auto line = [&] {
    return file + ":" + std::to_string(PYTHON_CALL(int, PyFrame_GetLineNumber, frame));
  };
  if (lines.source.empty()) lines.source = line();
  if (lines.user.empty() && owner == PythonFile::kUser) lines.user = line();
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

uint64_t describe_stack(PythonFrame innermost) {
  const HeldGil gil;
  const Lines lines = find_lines();
  std::string json = module_fields(innermost);
  const auto add = [&json](const char* key, const std::string& line) {
    if (!line.empty())
      json += (json.empty() ? "" : ",") + json_string(key) + ":" + json_string(line);
  };
  add("Source", lines.source);
  add("User line", lines.user);
  add("Tuner", lines.tuner);
  const model::StringId id = json.empty() ? model::StringId{} : intern("{" + json + "}");
  return model::index_of(id) | kKnownBit | (lines.is_in_compiler ? kCompilerBit : 0);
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
  return {model::StringId(static_cast<uint32_t>(site)), (site & kCompilerBit) != 0};
}

}  // namespace waveprof::agent
