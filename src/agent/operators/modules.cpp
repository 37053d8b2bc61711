#include "agent/operators/modules.h"

#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "agent/agent.h"
#include "agent/json_text.h"
#include "agent/operators/hash_cache.h"
#include "agent/python/cpython.h"

namespace waveprof::agent {
namespace {

// A mixture of experts can have tens of thousands of modules, and a faulty tree a cycle.
constexpr size_t kMostSearched = 100'000;

constinit HashCache by_address;

uint64_t hash_of(const PyObject* module) {
  Hasher hasher;
  hasher.add(module);
  return hasher.hash();
}

// An entry is used again by the next module at its address, and is never freed.
NamedModule& entry_for(PyObject* module) {
  static std::mutex mutex;  // for builds without a GIL
  static auto& entries = *new std::unordered_map<PyObject*, NamedModule>;
  const std::lock_guard lock(mutex);
  return entries[module];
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
void for_each_child(PyObject* module, const auto& visit) {
  const Reference fields(PYTHON_CALL(PyObject*, PyObject_GenericGetDict, module, nullptr));
  if (fields.get() == nullptr) return PYTHON_CALL(void, PyErr_Clear);
  auto* children = PYTHON_CALL(PyObject*, PyDict_GetItemString, fields.get(), "_modules");
  PyObject* name = nullptr;
  PyObject* child = nullptr;
  for (ssize_t place = 0; children != nullptr &&
                          PYTHON_CALL(int, PyDict_Next, children, &place, &name, &child) != 0;) {
    visit(name, child);
  }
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

void name_module(PyObject* module, std::span<PyObject* const> around, NamedModule& entry) {
  const Reference type_object(PYTHON_CALL(PyObject*, PyObject_Type, module));
  const std::string type = text_attribute(type_object.get(), "__name__");
  std::optional<std::string> path;
  for (size_t i = 0; i < around.size() && !path; ++i) {
    path = path_below(around[i], entry_for(around[i]).path, module);
  }
  // One that its caller made on the spot, as is done with losses, goes by its type.
  const NamedModule* caller = around.empty() ? nullptr : &entry_for(around[0]);
  entry.path = path ? *path : caller != nullptr ? joined(caller->path, type) : "";
  entry.model = entry.path.empty() ? type : caller->model;
  entry.fields = R"("Module":)" + json_string(entry.path.empty() ? type : entry.path) +
                 R"(,"Module type":)" + json_string(type) + R"(,"Model":)" +
                 json_string(entry.model);
  forget_when_freed(module, entry);
  entry.fields_id = intern(entry.fields);
}

}  // namespace

const NamedModule* find_module(PyObject* module) {
  const auto* entry = reinterpret_cast<const NamedModule*>(by_address.find(hash_of(module)));
  return entry != nullptr && model::is_set(entry->fields_id.load()) ? entry : nullptr;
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
