#include "launch/roofline/ceilings.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "base/replacement.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/gpu/compute_device.h"

namespace waveprof::launch {
namespace {

constexpr std::string_view kBenchmarkSource =
#include "roofline_benchmarks.inc"
    ;

constexpr int kThreads = 256;
constexpr size_t kTileBytes = 8 << 10;
constexpr size_t kLargestBuffer = size_t{4} << 30;
constexpr int kSamples = 10;
// Long enough to make the launch's cost vanish, and short enough not to heat the chip.
constexpr double kSampleSeconds = 0.005;
// A small, ordinary number in every floating-point format.
constexpr uint32_t kFillWord = 0x2c2c2c2c;

constexpr const char* kColumns[] = {
    "HBMBw",         "MALLBw",       "L2Bw",         "L1Bw",        "LDSBw",
    "FP16Flops",     "FP32Flops",    "FP64Flops",    "I8Ops",       "I32Ops",
    "I64Ops",        "MFMAF4Flops",  "MFMAF6Flops",  "MFMAF8Flops", "MFMAF16Flops",
    "MFMABF16Flops", "MFMAF32Flops", "MFMAF64Flops", "MFMAI8Ops",
};

// In thousands of millions a second. All zero for what the GPU does not have.
struct Ceiling {
  double best = 0;
  double margin = 0;  // of the samples' mean, at 95% confidence
};

Ceiling summarize(const std::vector<double>& rates) {
  const double mean = std::accumulate(rates.begin(), rates.end(), 0.0) / rates.size();
  double squares = 0;
  for (const double rate : rates) squares += (rate - mean) * (rate - mean);
  const double standard_error = std::sqrt(squares / (rates.size() - 1) / rates.size());
  return {*std::max_element(rates.begin(), rates.end()), 1.96 * standard_error};
}

class Benchmarks {
 public:
  Benchmarks(model::Vendor vendor, const Gpu& gpu) : gpu_(gpu), device_(vendor, gpu) {
    device_.load(fmt::format("#define THREADS {}\n#define TILE_BYTES {}\n{}", kThreads, kTileBytes,
                             kBenchmarkSource));
    buffer_bytes_ = std::min(kLargestBuffer, device_.free_bytes() / 2) / kTileBytes * kTileBytes;
    const uint64_t cache_bytes = std::max(gpu.number("gpu_l2"), gpu.number("gpu_l3")) << 10;
    if (buffer_bytes_ < 4 * cache_bytes) {
      fail("GPU {} has too little free memory to measure its bandwidth", gpu.index);
    }
    buffer_ = device_.allocate(buffer_bytes_, kFillWord);
    report_ = device_.allocate(2 * sizeof(double), 0);
  }

  Ceiling measure(const std::string& column) {
    const ComputeDevice::Kernel kernel = device_.find_kernel(column);
    int tiles = static_cast<int>(working_set(column) / kTileBytes);
    if (kernel == nullptr || tiles == 0) return {};
    const unsigned groups = gpu_.number("cu_per_gpu") * device_.resident_groups(kernel, kThreads);
    // With a common factor, a workgroup would return to the same few tiles.
    while (std::gcd(tiles, groups) > 1) --tiles;

    int rounds = 16;
    void* arguments[] = {&buffer_, &tiles, &rounds, &report_};
    const auto run = [&] { return device_.run(kernel, groups, kThreads, arguments); };
    run();  // the first launch loads the code
    while (run() < kSampleSeconds && rounds < 1 << 28) rounds *= 2;

    double work = 0;
    device_.copy_to_host(&work, report_, sizeof work);
    std::vector<double> rates(kSamples);
    for (double& rate : rates) rate = work * rounds * groups * kThreads / run() / 1e9;
    const auto is_plausible = [](double rate) { return std::isfinite(rate) && rate > 0; };
    if (!std::ranges::all_of(rates, is_plausible)) {
      fail("the benchmark for {} did no work or took no time on GPU {}", column, gpu_.index);
    }
    return summarize(rates);
  }

 private:
  // Well inside the level that is measured, and well beyond the one before it.
  size_t working_set(const std::string& column) const {
    if (column == "HBMBw") return buffer_bytes_;
    if (column == "MALLBw") return (gpu_.number("gpu_l3") << 10) / 2;
    if (column == "L2Bw") return (gpu_.number("gpu_l2") << 10) / 3;
    return kTileBytes;
  }

  const Gpu& gpu_;
  ComputeDevice device_;
  size_t buffer_bytes_ = 0;
  ComputeDevice::Address buffer_ = 0;
  ComputeDevice::Address report_ = 0;
};

// Two lines, without the device's column.
std::string measure_all(model::Vendor vendor, const Gpu& gpu) {
  inform("measuring the roofline ceilings of GPU {} ({})", gpu.index, gpu.name);
  Benchmarks benchmarks(vendor, gpu);
  std::string header;
  std::string values;
  for (const char* column : kColumns) {
    const auto [best, margin] = benchmarks.measure(column);
    header += fmt::format(",{0},{0}Low,{0}High", column);
    values += fmt::format(",{:.2f},{:.2f},{:.2f}", best, best - margin, best + margin);
  }
  return header + "\n" + values + "\n";
}

std::string cache_folder() {
  const std::string chosen = environment(variable::kXdgCacheHome);
  return join_path(chosen.empty() ? environment(variable::kHome) + "/.cache" : chosen,
                   "waveprof/roofline");
}

// Other benchmarks, clocks or partitions make another entry.
std::string cache_name(const Gpu& gpu) {
  std::string key = fmt::format("{} {} {}", kBenchmarkSource, gpu.name, gpu.uuid);
  for (const char* fact : {"cu_per_gpu", "max_sclk", "max_mclk", "memory_partition"}) {
    if (gpu.facts.contains(fact)) key += " " + gpu.facts.at(fact);
  }
  return fmt::format("{}-{:016x}.csv", gpu.architecture, std::hash<std::string>()(key));
}

bool is_whole(const std::string& entry) {
  const std::vector<std::string_view> lines = split(entry, "\n");
  return lines.size() == 2 && lines[1].find_first_not_of("0123456789.,-") == std::string::npos;
}

// Keeps the ranks of a job from measuring one GPU at the same time.
class CacheLock {
 public:
  explicit CacheLock(const std::string& entry) {
    try {
      make_folders(parent_folder(entry));
    } catch (const Error& error) {
      warn("the ceilings will not be cached: {}", error.what());
    }
    descriptor_ = open((entry + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (writable()) flock(descriptor_, LOCK_EX);
  }
  CacheLock(const CacheLock&) = delete;
  CacheLock& operator=(const CacheLock&) = delete;
  ~CacheLock() {
    if (writable()) close(descriptor_);
  }

  bool writable() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

}  // namespace

std::string roofline_ceilings(model::Vendor vendor, const Gpu& gpu, Remeasure remeasure) {
  const std::string entry = join_path(cache_folder(), cache_name(gpu));
  const CacheLock lock(entry);
  std::string text = remeasure == Remeasure::kIfNotCached && exists(entry) ? read_file(entry) : "";
  if (!is_whole(text)) {
    text = measure_all(vendor, gpu);
    if (lock.writable()) write_file(allow_replacing(entry), text);
  }
  const std::vector<std::string_view> lines = split(text, "\n");
  return fmt::format("device{}\n{}{}\n", lines[0], gpu.index, lines[1]);
}

}  // namespace waveprof::launch
