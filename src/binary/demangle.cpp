#include "binary/demangle.h"

#include <cstdlib>
#include <memory>

#include "base/text.h"

// From libiberty, whose header clashes with glibc's over basename().
extern "C" char* rust_demangle(const char* mangled, int options);

namespace waveprof::binary {

// Rust's older mangling is valid C++ too, but read as that it keeps its escapes and its hash.
std::string demangle_host_symbol(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> rust(rust_demangle(std::string(symbol).c_str(), 0),
                                                    std::free);
  return rust != nullptr ? rust.get() : demangle(symbol);
}

}  // namespace waveprof::binary
