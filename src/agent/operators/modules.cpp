#include "agent/operators/modules.h"

#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/agent.h"
#include "agent/json_text.h"
#include "agent/operators/hash_cache.h"
#include "agent/operators/tensor_memory.h"
#include "agent/python/cpython.h"

namespace waveprof::agent {
namespace {

// A mixture of experts can have tens of thousands of modules, and a faulty tree a cycle.
constexpr size_t kMostSearched = 100'000;

constinit HashCache by_address;
constinit std::mutex fields_mutex;
constinit std::mutex entries_mutex;  // for builds without a GIL

uint64_t hash_of(const PyObject* module) {
  Hasher hasher;
  hasher.add(module);
  return hasher.hash();
}

// An entry is used again by the next module at its address, and is never freed.
std::unordered_map<PyObject*, NamedModule>& entries() {
  static auto& all = *new std::unordered_map<PyObject*, NamedModule>;
  return all;
}

NamedModule& entry_for(PyObject* module) {
  const std::lock_guard lock(entries_mutex);
  return entries()[module];
}

PyObject* on_freed(PyObject* entry, PyObject* const* /*arguments*/, ssize_t /*count*/) {
  PYTHON_CALL(NamedModule*, PyLong_AsVoidPtr, entry)->fields_id = model::StringId{};
  return PYTHON_CALL(PyObject*, Py_NewRef, python_symbol("_Py_NoneStruct"));
}

void forget_when_freed(PyObject* module, NamedModule& entry) {
  static PyMethodDef definition{"waveprof_module_freed", on_freed};
  const Reference address(PYTHON_CALL(PyObject*, PyLong_FromVoidPtr, &entry));
  const Reference callback(
      PYTHON_CALL(PyObject*, PyCFunction_NewEx, &definition, address.get(), nullptr));
  const Reference older(entry.weak_reference);
  entry.weak_reference = PYTHON_CALL(PyObject*, PyWeakref_NewRef, module, callback.get());
}

// Reads the module's own dictionary, so that none of the program's code runs.
void for_each_member(PyObject* module, const char* kind, const auto& visit) {
  const Reference fields(PYTHON_CALL(PyObject*, PyObject_GenericGetDict, module, nullptr));
  if (fields.get() == nullptr) return PYTHON_CALL(void, PyErr_Clear);
  auto* members = PYTHON_CALL(PyObject*, PyDict_GetItemString, fields.get(), kind);
  PyObject* name = nullptr;
  PyObject* member = nullptr;
  for (ssize_t place = 0;
       members != nullptr && PYTHON_CALL(int, PyDict_Next, members, &place, &name, &member) != 0;) {
    visit(name, member);
  }
}

void for_each_child(PyObject* module, const auto& visit) {
  for_each_member(module, "_modules", visit);
}

std::string joined(const std::string& path, const std::string& name) {
  // torch.compile wraps a module in one that has it under this name.
  if (name == "_orig_mod") return path;
  return path.empty() ? name : path + "." + name;
}

// Containers such as ModuleList are never called, so a child can be several levels down.
std::optional<std::string> path_below(PyObject* parent, const std::string& path, PyObject* wanted) {
  std::deque<std::pair<PyObject*, std::string>> waiting{{parent, path}};
  std::optional<std::string> found;
  for (size_t searched = 0; !found && !waiting.empty() && searched < kMostSearched; ++searched) {
    const auto [module, module_path] = std::move(waiting.front());
    waiting.pop_front();
    for_each_child(module, [&, &module_path = module_path](PyObject* name, PyObject* child) {
      if (found) return;
      waiting.emplace_back(child, joined(module_path, text_of(name)));
      if (child == wanted) found = waiting.back().second;
    });
  }
  return found;
}

std::string type_of(PyObject* module) {
  const Reference type(PYTHON_CALL(PyObject*, PyObject_Type, module));
  return text_attribute(type.get(), "__name__");
}

std::string fields_for(const std::string& path, const std::string& type, const std::string& model) {
  return R"("Module":)" + json_string(path.empty() ? type : path) + R"(,"Module type":)" +
         json_string(type) + R"(,"Model":)" + json_string(model);
}

// Also those of modules that have not run yet, or never do. The root's are told of last, and a
// tensor that modules share goes to the one that is told of last.
void identify_parameters(PyObject* root, const std::string& model) {
  std::vector<std::pair<PyObject*, std::string>> modules{{root, ""}};
  for (size_t i = 0; i < modules.size() && modules.size() < kMostSearched; ++i) {
    for_each_child(modules[i].first, [&](PyObject* name, PyObject* child) {
      modules.emplace_back(child, joined(modules[i].second, text_of(name)));
    });
  }
  for (; !modules.empty(); modules.pop_back()) {
    PyObject* module = modules.back().first;
    model::StringId site{};
    const auto identify = [&](PyObject* /*name*/, PyObject* tensor) {
      if (!model::is_set(site)) {
        site = intern("{" + fields_for(modules.back().second, type_of(module), model) + "}");
      }
      identify_parameter(tensor, site);
    };
    for_each_member(module, "_parameters", identify);
    for_each_member(module, "_buffers", identify);
  }
}

void name_module(PyObject* module, std::span<PyObject* const> around, NamedModule& entry) {
  const std::string type = type_of(module);
  std::optional<std::string> path;
  for (size_t i = 0; i < around.size() && !path; ++i) {
    path = path_below(around[i], entry_for(around[i]).path, module);
  }
  // One that its caller made on the spot, as is done with losses, goes by its type.
  const NamedModule* caller = around.empty() ? nullptr : &entry_for(around[0]);
  entry.path = path ? *path : caller != nullptr ? joined(caller->path, type) : "";
  entry.model = entry.path.empty() ? type : caller->model;
  {
    const std::lock_guard lock(fields_mutex);
    entry.fields = fields_for(entry.path, type, entry.model);
  }
  forget_when_freed(module, entry);
  entry.fields_id = intern(entry.fields);
  if (entry.path.empty() && records_tensor_memory()) identify_parameters(module, entry.model);
}

}  // namespace

const NamedModule* find_module(PyObject* module) {
  const auto* entry = reinterpret_cast<const NamedModule*>(by_address.find(hash_of(module)));
  return entry != nullptr && model::is_set(entry->fields_id.load()) ? entry : nullptr;
}

void identify_parameters_again() {
  if (!HeldGil::is_available()) return;
  const HeldGil gil;
  std::vector<PyObject*> roots;
  {
    const std::lock_guard lock(entries_mutex);
    for (const auto& [module, entry] : entries()) {
      if (model::is_set(entry.fields_id.load()) && entry.path.empty()) roots.push_back(module);
    }
  }
  for (PyObject* root : roots) {
    const NamedModule& entry = entry_for(root);
    if (!model::is_set(entry.fields_id.load())) continue;
    // It is not running, so the garbage collector might take it meanwhile.
    const Reference kept(PYTHON_CALL(PyObject*, Py_NewRef, root));
    identify_parameters(root, entry.model);
  }
}

std::string fields_of(const NamedModule& module) {
  const std::lock_guard lock(fields_mutex);
  return module.fields;
}

const NamedModule& name_modules(std::span<PyObject* const> running) {
  for (size_t i = running.size(); i-- > 0;) {
    NamedModule& entry = entry_for(running[i]);
    // A part may have been run by itself first, and then took itself for the whole model.
    const bool was_outermost = entry.path.empty() && i + 1 < running.size();
    if (!model::is_set(entry.fields_id.load()) || was_outermost) {
      name_module(running[i], running.subspan(i + 1), entry);
    }
    by_address.keep(hash_of(running[i]), reinterpret_cast<uintptr_t>(&entry));
  }
  return entry_for(running[0]);
}

}  // namespace waveprof::agent
