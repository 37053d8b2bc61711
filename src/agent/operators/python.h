// CPython, as seen from inside an operator. The thread has let go of the GIL there, but its own
// frames stand still, so they can be read. Functions are looked up at run time, since a program
// that uses PyTorch from C++ has no Python.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "binary/stacks/python_layout.h"

struct PyObject;
struct PyMethodDef;

namespace waveprof::agent {

void* python_symbol(const char* name);

// Calls a function of CPython's C API, whose result has the type given.
#define PYTHON_CALL(Result, name, ...)                                                   \
  [](auto... arguments) {                                                                \
    static void* const function = ::waveprof::agent::python_symbol(#name);               \
    return reinterpret_cast<Result (*)(decltype(arguments)...)>(function)(arguments...); \
  }(__VA_ARGS__)

struct PythonPlace {
  std::string file;
  std::string function;
  int line;
};

// One of the interpreter's own frames.
class PythonFrame {
 public:
  // Must be called before any other function here. Returns false without CPython 3.10 to 3.15.
  static bool find_layout();
  // Of the calling thread.
  static PythonFrame innermost();

  explicit operator bool() const { return address_ != 0; }
  bool operator==(const PythonFrame&) const = default;

  PythonFrame caller() const { return running(word(layout.frame.previous)); }
  PyObject* code() const { return object(layout.frame.code); }
  uint64_t instruction() const {
    const uint64_t field = word(layout.frame.instruction);
    return version == 10 ? static_cast<uint32_t>(field) : field;
  }
  PyObject* local(size_t slot) const { return object(locals + slot * sizeof(uint64_t)); }

  // Differs, all but surely, from that of other code that once had the same address.
  uint64_t identity_of_code() const {
    const auto* fields = reinterpret_cast<const char*>(code());
    const auto field = [fields](size_t offset) {
      return *reinterpret_cast<const uint64_t*>(fields + offset);
    };
    return reinterpret_cast<uintptr_t>(fields) ^ field(layout.code.file) << 7 ^
           field(layout.code.line_table) << 15;
  }
  // Needs no GIL, and takes some microseconds.
  PythonPlace place() const;

 private:
  // From 3.12 on, a call from native code leaves a frame without code in the list.
  static PythonFrame running(uintptr_t address) {
    PythonFrame frame;
    frame.address_ = address;
    while (version >= 12 && frame && frame.is_of_native_code()) {
      frame.address_ = frame.word(layout.frame.previous);
    }
    return frame;
  }

  bool is_of_native_code() const {
    return *reinterpret_cast<uint8_t*>(address_ + layout.frame.entry_mark) >=
           binary::PythonLayout::kOwnedByNativeStack;
  }

  uint64_t word(size_t offset) const {
    return *reinterpret_cast<const uint64_t*>(address_ + offset);
  }
  PyObject* object(size_t offset) const {
    constexpr uint64_t kTags = 3;
    return reinterpret_cast<PyObject*>(word(offset) & ~kTags);
  }

  static inline binary::PythonLayout layout{};
  static inline uint32_t version = 0;
  static inline size_t locals = 0;

  uintptr_t address_ = 0;
};

// Holds the GIL, and hides from the program any Python error that comes meanwhile.
class HeldGil {
 public:
  // False once the interpreter is shutting down, when asking for the GIL would end the thread.
  static bool is_available();

  HeldGil();
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil();

 private:
  int state_;
  PyObject* error_[3] = {};
};

// Owns a reference, which may be null. This and the functions below need the GIL.
class Reference {
 public:
  explicit Reference(PyObject* object) : object_(object) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() { reset(nullptr); }

  PyObject* get() const { return object_; }
  void reset(PyObject* object);

 private:
  PyObject* object_;
};

// Each gives null, "" or 0 for what is not there.
Reference attribute_of(PyObject* object, const char* name);
std::string text_of(PyObject* text);
std::string text_attribute(PyObject* object, const char* name);
uint64_t number_attribute(PyObject* object, const char* name);

}  // namespace waveprof::agent
