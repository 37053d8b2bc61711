#include "agent/operators/python.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "binary/stacks/python_code.h"

namespace waveprof::agent {
namespace {

constexpr size_t kLocalsIn310 = 352;

uint64_t word_at(uintptr_t address) {
  return *reinterpret_cast<const uint64_t*>(address);
}

}  // namespace

void* python_symbol(const char* name) {
  return dlsym(RTLD_DEFAULT, name);
}

bool PythonFrame::find_layout() {
  const auto runtime = reinterpret_cast<uintptr_t>(python_symbol("_PyRuntime"));
  if (runtime == 0) return false;
  const char* const release = PYTHON_CALL(const char*, Py_GetVersion);  // such as "3.12.3 (..."
  version = std::strtoul(release + 2, nullptr, 10);
  binary::OwnMemory memory;
  const std::optional<binary::PythonLayout> found =
      binary::PythonLayout::of({runtime, version}, memory);
  if (!found) return false;
  layout = *found;
  // From 3.11 on, the locals start at the first whole word after the frame's few small fields.
  locals = version == 10 ? kLocalsIn310 : (layout.frame.entry_mark / 8 + 1) * size_t{8};
  return true;
}

PythonFrame PythonFrame::innermost() {
  auto holder = PYTHON_CALL(uintptr_t, PyGILState_GetThisThreadState);
  if (holder == 0) return {};
  if (version == 11 || version == 12) holder = word_at(holder + layout.thread.c_frame);
  return running(word_at(holder + layout.thread.frame));
}

PythonPlace PythonFrame::place() const {
  binary::OwnMemory memory;
  const auto object = reinterpret_cast<uintptr_t>(code());
  const auto text = [&](size_t offset) {
    std::array<char, 1024> buffer;
    return std::string(
        binary::read_python_text(memory, layout, version, word_at(object + offset), buffer));
  };
  const uint64_t offset =
      version == 10 ? instruction() * 2 : instruction() - object - layout.code.instructions;
  return {text(layout.code.file), text(layout.code.name),
          static_cast<int>(binary::python_line(memory, layout, version, object, offset))};
}

bool HeldGil::is_available() {
  return PYTHON_CALL(int, Py_IsInitialized) != 0;
}

HeldGil::HeldGil() : state_(PYTHON_CALL(int, PyGILState_Ensure)) {
  PYTHON_CALL(void, PyErr_Fetch, &error_[0], &error_[1], &error_[2]);
}

HeldGil::~HeldGil() {
  PYTHON_CALL(void, PyErr_Restore, error_[0], error_[1], error_[2]);
  PYTHON_CALL(void, PyGILState_Release, state_);
}

void Reference::reset(PyObject* object) {
  PYTHON_CALL(void, Py_DecRef, std::exchange(object_, object));
}

Reference attribute_of(PyObject* object, const char* name) {
  PyObject* found =
      object == nullptr ? nullptr : PYTHON_CALL(PyObject*, PyObject_GetAttrString, object, name);
  if (found == nullptr) PYTHON_CALL(void, PyErr_Clear);
  return Reference(found);
}

std::string text_of(PyObject* text) {
  const char* letters =
      text == nullptr ? nullptr : PYTHON_CALL(const char*, PyUnicode_AsUTF8, text);
  if (letters != nullptr) return letters;
  PYTHON_CALL(void, PyErr_Clear);
  return "";
}

std::string text_attribute(PyObject* object, const char* name) {
  return text_of(attribute_of(object, name).get());
}

uint64_t number_attribute(PyObject* object, const char* name) {
  const Reference number = attribute_of(object, name);
  if (number.get() == nullptr) return 0;
  const auto value = PYTHON_CALL(long long, PyLong_AsLongLong, number.get());
  PYTHON_CALL(void, PyErr_Clear);
  return value < 0 ? 0 : value;
}

}  // namespace waveprof::agent
