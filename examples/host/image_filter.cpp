// Problem: the vertical blur walks the image column by column, and so misses the cache on every
// pixel. With the argument "fixed" it walks row by row.
#include <rocprofiler-sdk-roctx/roctx.h>

#include <cmath>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

constexpr size_t kSide = 2048;
constexpr int kFrames = 8;
using Image = std::vector<float>;

struct Range {
  explicit Range(const char* name) { roctxRangePush(name); }
  ~Range() { roctxRangePop(); }
};

}  // namespace

[[gnu::noinline]] void draw(Image& image, int frame) {
  const Range range("draw");
  for (size_t i = 0; i < image.size(); ++i) image[i] = static_cast<float>((i * 7 + frame) % 256);
}

[[gnu::noinline]] void blur_across(const Image& in, Image& out) {
  const Range range("blur across");
  for (size_t i = 1; i + 1 < in.size(); ++i) out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3;
}

[[gnu::noinline]] void blur_down_by_columns(const Image& in, Image& out) {
  const Range range("blur down");
  for (size_t x = 0; x < kSide; ++x) {
    for (size_t i = kSide + x; i + kSide < in.size(); i += kSide) {
      out[i] = (in[i - kSide] + in[i] + in[i + kSide]) / 3;
    }
  }
}

[[gnu::noinline]] void blur_down_by_rows(const Image& in, Image& out) {
  const Range range("blur down");
  for (size_t i = kSide; i + kSide < in.size(); ++i) {
    out[i] = (in[i - kSide] + in[i] + in[i + kSide]) / 3;
  }
}

[[gnu::noinline]] double brightness(const Image& image) {
  const Range range("measure");
  double sum = 0;
  for (const float pixel : image) sum += std::sqrt(pixel);
  return sum / image.size();
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && std::string_view(argv[1]) == "fixed";
  Image image(kSide * kSide);
  Image scratch(kSide * kSide);
  double total = 0;
  for (int frame = 0; frame < kFrames; ++frame) {
    const Range range("frame");
    draw(image, frame);
    blur_across(image, scratch);
    fixed ? blur_down_by_rows(scratch, image) : blur_down_by_columns(scratch, image);
    total += brightness(image);
  }
  std::printf("mean brightness %.4f\n", total / kFrames);
}
