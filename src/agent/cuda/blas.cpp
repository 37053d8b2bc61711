#include "agent/cuda/blas.h"

#include <dlfcn.h>

#include <charconv>
#include <cstdlib>
#include <string>

#include "agent/operators/operators.h"
#include "agent/stream.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

constexpr int kTraceMessages = 2;

constinit std::atomic<bool> has_looked = false;
constinit std::atomic<bool> is_watching = false;
int (*set_mask)(int) = nullptr;

// The library says when a GEMM begins, but not when it ends. It lasts for its first kernel, and for
// those right after it that cuBLAS adds to finish a sum.
struct OpenGemm {
  agent::Stream stream{model::Domain::kOperator};
  bool has_kernel = false;
  uint64_t last_ticks = 0;

  void close() {
    if (stream.depth() > 0) stream.leave_to(0, last_ticks);
  }
};
__thread OpenGemm open_gemm;

// What follows `key` up to one of the letters `ends`.
std::string_view value_of(std::string_view text, std::string_view key, const char* ends = " ]") {
  const size_t at = text.find(key);
  if (at == text.npos) return "";
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of(ends));
}

// As in "Adesc=[type=R_16BF rows=512 cols=64 ld=512 batchCount=8]". It is stored by columns.
struct Matrix {
  Matrix(std::string_view message, std::string_view key) : text(value_of(message, key, "]")) {}

  uint64_t number(std::string_view key, uint64_t otherwise = 0) const {
    const std::string_view digits = value_of(text, key);
    std::from_chars(digits.begin(), digits.end(), otherwise);
    return otherwise;
  }

  std::string type() const {
    constexpr std::pair<std::string_view, const char*> kTypes[] = {
        {"R_16F", "c10::Half"},
        {"R_16BF", "c10::BFloat16"},
        {"R_32F", "float"},
        {"R_64F", "double"},
        {"R_8I", "signed char"},
        {"C_32F", "c10::complex<float>"},
        {"C_64F", "c10::complex<double>"},
        {"R_8F_E4M3", "c10::Float8_e4m3fn"},
        {"R_8F_E5M2", "c10::Float8_e5m2"}};
    for (const auto& [name, type] : kTypes) {
      if (name == value_of(text, "type=")) return type;
    }
    return "unknown";
  }

  std::string_view text;
};

std::string list_of(uint64_t first, uint64_t second, uint64_t third) {
  using std::to_string;
  return "[" + to_string(first) + "," + to_string(second) + "," + to_string(third) + "]";
}

// The sizes and strides of an operand, as it is multiplied.
std::pair<std::string, std::string> shape_of(const Matrix& matrix, bool is_transposed) {
  const uint64_t batch = matrix.number("batchCount=", 1);
  const uint64_t rows = matrix.number("rows=");
  const uint64_t columns = matrix.number("cols=");
  const uint64_t lead = matrix.number("ld=");
  const bool by_rows = (value_of(matrix.text, "order=") == "ORDER_ROW") != is_transposed;
  return {is_transposed ? list_of(batch, columns, rows) : list_of(batch, rows, columns),
          list_of(rows * columns, by_rows ? lead : 1, by_rows ? 1 : lead)};
}

std::string details_of(std::string_view message, const Matrix& a, const Matrix& b) {
  const auto is_transposed = [message](std::string_view key) {
    return value_of(message, key) == "OP_T" || value_of(message, key) == "OP_C";
  };
  const auto [a_sizes, a_strides] = shape_of(a, is_transposed("transa="));
  const auto [b_sizes, b_strides] = shape_of(b, is_transposed("transb="));
  return R"({"Input Dims":[)" + a_sizes + "," + b_sizes + R"(],"Input type":[")" + a.type() +
         R"(",")" + b.type() + R"("],"Input Strides":[)" + a_strides + "," + b_strides + "]}";
}

void on_message(int /*level*/, const char* function, const char* message) {
  if (!agent::collecting() && !agent::is_capturing_graph()) return;
  const Matrix a(message, "Adesc=[");
  const Matrix b(message, "Bdesc=[");
  if (!std::string_view(function).ends_with("Matmul") || a.text.empty() || b.text.empty()) return;
  const capture::SpanFacts facts{agent::intern(details_of(message, a, b))};
  OpenGemm& open = open_gemm;
  open.close();
  open.has_kernel = false;
  open.last_ticks = agent::ticks();
  open.stream.enter(agent::intern("cublasLtMatmul"), open.last_ticks);
  open.stream.add_facts(facts, agent::collecting() ? 0 : model::Span::kLaunchOnly);
}

void* loaded(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return library;
  }
  return nullptr;
}

// A user who asks for the library's log gets it as without us.
bool wants_shapes() {
  static const bool user_has_log =
      std::getenv("CUBLASLT_LOG_LEVEL") != nullptr || std::getenv("CUBLASLT_LOG_MASK") != nullptr;
  return agent::number_setting(variable::kOperators, 0) != 0 && !user_has_log;
}

}  // namespace

void watch_blas() {
  if (has_looked || !wants_shapes()) return;
  void* library = loaded({"libcublasLt.so.13", "libcublasLt.so.12"});
  if (library == nullptr || has_looked.exchange(true)) return;
  // PyTorch's operators say more, and at less cost.
  if (loaded({"libtorch_cpu.so"}) != nullptr) return;
  const auto set_callback =
      reinterpret_cast<int (*)(decltype(&on_message))>(dlsym(library, "cublasLtLoggerSetCallback"));
  const auto set_file = reinterpret_cast<int (*)(FILE*)>(dlsym(library, "cublasLtLoggerSetFile"));
  set_mask = reinterpret_cast<int (*)(int)>(dlsym(library, "cublasLtLoggerSetMask"));
  if (set_callback == nullptr || set_file == nullptr || set_mask == nullptr) return;
  is_watching = true;
  // Without a file of its own the log would go to the program's stdout.
  if (set_file(nullptr) == 0 && set_callback(on_message) == 0) set_mask(kTraceMessages);
}

void stop_watching_blas() {
  if (is_watching.exchange(false)) set_mask(0);
  has_looked = false;
}

void before_work(const char* kernel) {
  if (!is_watching.load(std::memory_order_relaxed)) return;
  OpenGemm& open = open_gemm;
  const std::string_view name = kernel != nullptr ? kernel : "";
  if (open.has_kernel && name.find("splitKreduce") == name.npos) open.close();
  open.has_kernel |= kernel != nullptr;
}

void after_work() {
  if (is_watching.load(std::memory_order_relaxed)) open_gemm.last_ticks = agent::ticks();
}

}  // namespace waveprof::cuda
