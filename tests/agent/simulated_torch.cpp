#include "simulated_torch.h"

#include <array>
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

const char* RecordFunction::name() const {
  return text;
}

uint64_t addGlobalCallback(RecordFunctionCallback callback) {
  if (callback.scopes[0]) observer = callback;
  return 1;
}

}  // namespace at

void simulated::run_operator(const char* name, const std::function<void()>& body) {
  if (!at::observer.scopes[0]) return body();
  const at::RecordFunction call{name};
  const std::unique_ptr<int> context = at::observer.start(call);
  body();
  at::observer.end(call, context.get());
}
