// The part of CPython's C API that the tracer uses. It is the same from 3.10 on, free-threaded
// builds included, because no object's layout appears in it; so one library serves every version.
#pragma once

#include <sys/types.h>

extern "C" {

struct PyObject;

struct PyMethodDef {
  static constexpr int kFastCall = 0x80;

  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* const* arguments, ssize_t count);
  int flags = kFastCall;
  const char* documentation = nullptr;
};

enum class PyProfileEvent : int {
  kCall = 0,
  kReturn = 3,
  kNativeCall = 4,
  kNativeException = 5,
  kNativeReturn = 6,
};
using PyProfileFunction = int (*)(PyObject* self, PyObject* frame, PyProfileEvent event,
                                  PyObject* argument);

extern PyObject _Py_NoneStruct;
extern PyObject* PyExc_RecursionError;

PyObject* Py_NewRef(PyObject* object);
void Py_DecRef(PyObject* object);
int PyErr_ExceptionMatches(PyObject* type);
void PyErr_Clear();
long PyLong_AsLong(PyObject* number);
PyObject* PyTuple_GetItem(PyObject* tuple, ssize_t index);
const char* PyUnicode_AsUTF8AndSize(PyObject* text, ssize_t* size);
PyObject* PyObject_CallFunctionObjArgs(PyObject* callable, ...);
PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);
void* PyCFunction_GetFunction(PyObject* function);
PyObject* PyEval_GetFrame();
PyObject* PyFrame_GetCode(PyObject* frame);
void PyEval_SetProfile(PyProfileFunction function, PyObject* self);
}
