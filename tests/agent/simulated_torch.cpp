#include "simulated_torch.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

namespace at {

struct RecordFunction {
  const char* name() const;
  const char* text;
};

struct RecordFunctionCallback {
  std::unique_ptr<int> (*start)(const RecordFunction&);
  void (*end)(const RecordFunction&, int*);
  double probability;
  std::array<bool, 10> scopes;
  std::array<bool, 3> needs;
};

static RecordFunctionCallback observer{};
static std::atomic<bool> is_enabled = false;
constexpr uint64_t kHandleOfOperators = 1;

const char* RecordFunction::name() const {
  return text;
}

uint64_t addGlobalCallback(RecordFunctionCallback callback) {
  if (!callback.scopes[0]) return kHandleOfOperators + 1;
  observer = callback;
  is_enabled = true;
  return kHandleOfOperators;
}

void disableCallback(uint64_t handle) {
  if (handle == kHandleOfOperators) is_enabled = false;
}

void reenableCallback(uint64_t handle) {
  if (handle == kHandleOfOperators) is_enabled = true;
}

}  // namespace at

namespace c10 {

struct Device {
  int8_t type;
  int8_t index;
};

// NOLINTBEGIN(readability-identifier-naming): PyTorch's names
void reportMemoryUsageToProfiler(void*, int64_t, size_t, size_t, Device) {}
void reportOutOfMemoryToProfiler(int64_t, size_t, size_t, Device) {}
// NOLINTEND(readability-identifier-naming)

}  // namespace c10

bool simulated::is_observed() {
  return at::is_enabled;
}

void simulated::run_operator(const char* name, const std::function<void()>& body) {
  if (!is_observed()) return body();
  const at::RecordFunction call{name};
  const std::unique_ptr<int> context = at::observer.start(call);
  body();
  at::observer.end(call, context.get());
}
