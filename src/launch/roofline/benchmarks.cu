// The roofline's microbenchmarks, compiled at run time by NVRTC or HIPRTC.
//
// Every kernel takes the same arguments, runs `rounds` rounds, and reports the bytes or operations
// of one thread's round, so the host knows nothing about instruction shapes. What a chip cannot do
// is left undefined. Kernels are named after their column of roofline.csv.

#define BENCHMARK(name)                                 \
  extern "C" __global__ void __launch_bounds__(THREADS) \
      name(const Words* data, int tiles, int rounds, Report* report)

struct alignas(16) Words {
  unsigned x, y, z, w;
};

struct Report {
  double work;
  double unused_result;
};

// `result` is hardly ever stored, but has to be computed to find that out.
__device__ inline void finish(Report* report, double work, unsigned result) {
  if (blockIdx.x == 0 && threadIdx.x == 0) report->work = work;
  if (result == 0x9e3779b9) report->unused_result = result;
}

__device__ inline unsigned fold(const Words& words) {
  return words.x ^ words.y ^ words.z ^ words.w;
}

// Memory

template <bool kPastL1>
__device__ inline Words load(const Words* address) {
#ifdef __CUDA_ARCH__
  if (kPastL1) {
    Words words;
    asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(address));
    return words;
  }
#endif
  return *address;
}

// Each workgroup walks over all tiles, so the buffer's size decides which level serves it.
template <bool kPastL1>
__device__ inline void read_tiles(const Words* data, int tiles, int rounds, Report* report) {
  constexpr int kTileWords = TILE_BYTES / sizeof(Words);
  const int step = gridDim.x % tiles;
  int tile = blockIdx.x % tiles;
  unsigned sum = 0;
#pragma unroll 2
  for (int round = 0; round < rounds; ++round) {
    const Words* first = data + static_cast<long long>(tile) * kTileWords + threadIdx.x;
#pragma unroll
    for (int word = 0; word < kTileWords; word += THREADS) sum ^= fold(load<kPastL1>(first + word));
    tile += step;
    if (tile >= tiles) tile -= tiles;
  }
  finish(report, TILE_BYTES / THREADS, sum);
}

BENCHMARK(HBMBw) {
  read_tiles<true>(data, tiles, rounds, report);
}
BENCHMARK(MALLBw) {
  read_tiles<true>(data, tiles, rounds, report);
}
BENCHMARK(L2Bw) {
  read_tiles<true>(data, tiles, rounds, report);
}
BENCHMARK(L1Bw) {
  read_tiles<false>(data, tiles, rounds, report);
}

BENCHMARK(LDSBw) {
  constexpr int kLoads = 4;
  __shared__ Words shared[(kLoads + 1) * THREADS];
  for (int row = 0; row <= kLoads; ++row) shared[row * THREADS + threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  unsigned sum = 0;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
    const Words* first = shared + (threadIdx.x + round * 32) % THREADS;
#pragma unroll
    for (int row = 0; row < kLoads; ++row) sum ^= fold(first[row * THREADS]);
  }
  finish(report, kLoads * sizeof(Words), sum);
}

// Vector units

template <class T>
__device__ inline T seed(const Words* data, int index) {
  return reinterpret_cast<const T*>(data)[(threadIdx.x + index) % 64];
}

template <class T>
__device__ inline unsigned bits_of(const T& value) {
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof words);
  unsigned sum = 0;
#pragma unroll
  for (unsigned word : words) sum ^= word;
  return sum;
}

// Independent chains hide the latency. `step` squares, which no compiler can put in closed form.
template <class T, class Step>
__device__ inline void run_chains(const Words* data, int rounds, Report* report, int operations,
                                  Step step) {
  constexpr int kChains = 8;
  constexpr int kLength = 32;
  const T addend = seed<T>(data, kChains);
  T chains[kChains];
#pragma unroll
  for (int chain = 0; chain < kChains; ++chain) chains[chain] = seed<T>(data, chain);
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int index = 0; index < kChains * kLength; ++index) {
      chains[index % kChains] = step(chains[index % kChains], addend);
    }
  }
  unsigned sum = 0;
#pragma unroll
  for (const T& chain : chains) sum ^= bits_of(chain);
  finish(report, kChains * kLength * operations, sum);
}

#define VECTOR(name, T, operations, expression)                                           \
  BENCHMARK(name) {                                                                       \
    run_chains<T>(data, rounds, report, operations, [](T x, T y) { return expression; }); \
  }

VECTOR(FP64Flops, double, 2, x* x + y)
VECTOR(I32Ops, unsigned, 2, x* x + y)
VECTOR(I64Ops, unsigned long long, 2, x* x + y)

#ifdef __CUDA_ARCH__

__device__ inline unsigned half_pair_step(unsigned x, unsigned y) {
  asm("fma.rn.f16x2 %0, %0, %0, %1;" : "+r"(x) : "r"(y));
  return x;
}

__device__ inline unsigned byte_dot_step(unsigned x, unsigned y) {
  asm("dp4a.s32.s32 %0, %0, %0, %1;" : "+r"(x) : "r"(y));
  return x;
}

VECTOR(FP32Flops, float, 2, x* x + y)
VECTOR(FP16Flops, unsigned, 4, half_pair_step(x, y))
VECTOR(I8Ops, unsigned, 8, byte_dot_step(x, y))

#else

template <class T, int kLanes>
struct Packed {
  typedef T Type __attribute__((ext_vector_type(kLanes)));
};
template <class T, int kLanes>
using Lanes = typename Packed<T, kLanes>::Type;
using FloatPair = Lanes<float, 2>;
using HalfPair = Lanes<_Float16, 2>;

VECTOR(FP32Flops, FloatPair, 4, x* x + y)
VECTOR(FP16Flops, HalfPair, 4, x* x + y)
#if defined(__GFX11__) || defined(__GFX12__)
VECTOR(I8Ops, int, 8, __builtin_amdgcn_sudot4(true, x, true, x, y, false))
#elif defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
VECTOR(I8Ops, int, 8, __builtin_amdgcn_sdot4(x, x, y, false))
#endif

#endif

// Matrix units

// `multiply` adds a product of `operations` to a sum that the `lanes` threads of a wave share.
template <class Input, class Sum, class Multiply>
__device__ inline void run_products(const Words* data, int rounds, Report* report, int operations,
                                    int lanes, Multiply multiply) {
  constexpr int kSums = 4;
  constexpr int kLength = 8;
  const Input input = seed<Input>(data, kSums);
  Sum sums[kSums];
#pragma unroll
  for (int index = 0; index < kSums; ++index) sums[index] = seed<Sum>(data, index);
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int index = 0; index < kSums * kLength; ++index) multiply(input, sums[index % kSums]);
  }
  unsigned result = 0;
#pragma unroll
  for (const Sum& sum : sums) result ^= bits_of(sum);
  finish(report, kSums * kLength * operations / lanes, result);
}

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)

// Hopper reaches its peak only with wgmma, which four warps issue together, with the second
// operand in shared memory.
template <class Multiply>
__device__ inline void run_warp_group(const Words* data, int rounds, Report* report, int depth,
                                      Multiply multiply) {
  constexpr int kLength = 8;
  constexpr int kOperandWords = 128 * 128 / sizeof(Words);
  __shared__ __align__(1024) Words operand[kOperandWords];
  for (int word = threadIdx.x; word < kOperandWords; word += THREADS) operand[word] = *data;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  // Rows of 128 swizzled bytes, in groups of eight that are 1024 bytes apart.
  const unsigned long long address = __cvta_generic_to_shared(operand) >> 4 & 0x3fff;
  const unsigned long long descriptor = address | 1ull << 16 | 64ull << 32 | 1ull << 62;
  const Words input = data[threadIdx.x];
  unsigned sums[64] = {};
  for (int round = 0; round < rounds; ++round) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int index = 0; index < kLength; ++index) multiply(input, descriptor, sums);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  finish(report, kLength * 2 * 64 * depth, bits_of(sums));
}

#define SUMS4(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define SUMS16(i) SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12)
#define WGMMA(name, depth, types, modifiers)                                                     \
  BENCHMARK(name) {                                                                              \
    const auto multiply = [](const Words& a, unsigned long long b, unsigned (&d)[64]) {          \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128k" #depth "." types                      \
                   " {"                                                                          \
                   "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, " \
                   "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
                   "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, " \
                   "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, " \
                   "%62, %63}, {%64, %65, %66, %67}, %68, 1" modifiers ";"                       \
                   : SUMS16(0), SUMS16(16), SUMS16(32), SUMS16(48)                               \
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));                            \
    };                                                                                           \
    run_warp_group(data, rounds, report, depth, multiply);                                       \
  }

WGMMA(MFMAF8Flops, 32, "f32.e4m3.e4m3", ", 1, 1")
WGMMA(MFMAF16Flops, 16, "f32.f16.f16", ", 1, 1, 0")
WGMMA(MFMABF16Flops, 16, "f32.bf16.bf16", ", 1, 1, 0")
WGMMA(MFMAF32Flops, 8, "f32.tf32.tf32", ", 1, 1")
WGMMA(MFMAI8Ops, 32, "s32.s8.s8", "")

#elif __CUDA_ARCH__ >= 800

#define MMA(name, depth, types)                                                         \
  BENCHMARK(name) {                                                                     \
    const auto multiply = [](const Words& a, Words& d) {                                \
      asm volatile("mma.sync.aligned.m16n8k" #depth ".row.col." types                   \
                   " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, %3};"   \
                   : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)                         \
                   : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w));                           \
    };                                                                                  \
    run_products<Words, Words>(data, rounds, report, 2 * 16 * 8 * depth, 32, multiply); \
  }

#if __CUDA_ARCH__ >= 890
MMA(MFMAF8Flops, 32, "f32.e4m3.e4m3.f32")
#endif
MMA(MFMAF16Flops, 16, "f32.f16.f16.f32")
MMA(MFMABF16Flops, 16, "f32.bf16.bf16.f32")
MMA(MFMAF32Flops, 8, "f32.tf32.tf32.f32")
MMA(MFMAI8Ops, 32, "s32.s8.s8.s32")

#endif

#if __CUDA_ARCH__ >= 800

struct Doubles {
  double x, y, z, w;
};

BENCHMARK(MFMAF64Flops) {
  const auto multiply = [](const Doubles& a, Doubles& d) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, %3};"
        : "+d"(d.x), "+d"(d.y), "+d"(d.z), "+d"(d.w)
        : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w));
#else
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(d.x), "+d"(d.y)
                 : "d"(a.x), "d"(a.y));
#endif
  };
  constexpr int kOperations = __CUDA_ARCH__ >= 900 ? 2 * 16 * 8 * 8 : 2 * 8 * 8 * 4;
  run_products<Doubles, Doubles>(data, rounds, report, kOperations, 32, multiply);
}

#endif

#ifdef __AMDGCN__

// A product of two `size` by `depth` matrices, by a wave of `lanes` threads.
#define MATRIX(name, instruction, size, depth, lanes, Input, SumElement, ...)                 \
  BENCHMARK(name) {                                                                           \
    using Sum = Lanes<SumElement, size * size / lanes>;                                       \
    const auto multiply = [](const Input& a, Sum& d) {                                        \
      d = __builtin_amdgcn_##instruction(a, a, d, ##__VA_ARGS__);                             \
    };                                                                                        \
    run_products<Input, Sum>(data, rounds, report, 2 * size * size * depth, lanes, multiply); \
  }

using Halves4 = Lanes<_Float16, 4>;
using Halves8 = Lanes<_Float16, 8>;
using Halves16 = Lanes<_Float16, 16>;
using Shorts2 = Lanes<short, 2>;
using Shorts4 = Lanes<short, 4>;
using Shorts8 = Lanes<short, 8>;
using Shorts16 = Lanes<short, 16>;
using Ints4 = Lanes<int, 4>;
using Ints8 = Lanes<int, 8>;

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MATRIX(MFMAF32Flops, mfma_f32_32x32x2f32, 32, 2, 64, float, float, 0, 0, 0)
#endif
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MATRIX(MFMAF64Flops, mfma_f64_16x16x4f64, 16, 4, 64, double, double, 0, 0, 0)
#endif

#if defined(__gfx908__)
MATRIX(MFMAF16Flops, mfma_f32_32x32x8f16, 32, 8, 64, Halves4, float, 0, 0, 0)
MATRIX(MFMABF16Flops, mfma_f32_32x32x4bf16, 32, 4, 64, Shorts2, float, 0, 0, 0)
MATRIX(MFMAI8Ops, mfma_i32_32x32x8i8, 32, 8, 64, int, int, 0, 0, 0)
#elif defined(__gfx90a__)
MATRIX(MFMAF16Flops, mfma_f32_32x32x8f16, 32, 8, 64, Halves4, float, 0, 0, 0)
MATRIX(MFMABF16Flops, mfma_f32_32x32x8bf16_1k, 32, 8, 64, Shorts4, float, 0, 0, 0)
MATRIX(MFMAI8Ops, mfma_i32_32x32x8i8, 32, 8, 64, int, int, 0, 0, 0)
#elif defined(__gfx942__)
MATRIX(MFMAF8Flops, mfma_f32_32x32x16_fp8_fp8, 32, 16, 64, long, float, 0, 0, 0)
MATRIX(MFMAF16Flops, mfma_f32_32x32x8f16, 32, 8, 64, Halves4, float, 0, 0, 0)
MATRIX(MFMABF16Flops, mfma_f32_32x32x8bf16_1k, 32, 8, 64, Shorts4, float, 0, 0, 0)
MATRIX(MFMAI8Ops, mfma_i32_32x32x16_i8, 32, 16, 64, long, int, 0, 0, 0)
#elif defined(__gfx950__)
using Bfloats8 = Lanes<__bf16, 8>;
// The first two modifiers are the operands' formats.
MATRIX(MFMAF4Flops, mfma_scale_f32_32x32x64_f8f6f4, 32, 64, 64, Ints8, float, 4, 4, 0, 0, 0, 0)
MATRIX(MFMAF6Flops, mfma_scale_f32_32x32x64_f8f6f4, 32, 64, 64, Ints8, float, 2, 2, 0, 0, 0, 0)
MATRIX(MFMAF8Flops, mfma_scale_f32_32x32x64_f8f6f4, 32, 64, 64, Ints8, float, 0, 0, 0, 0, 0, 0)
MATRIX(MFMAF16Flops, mfma_f32_32x32x16_f16, 32, 16, 64, Halves8, float, 0, 0, 0)
MATRIX(MFMABF16Flops, mfma_f32_32x32x16_bf16, 32, 16, 64, Bfloats8, float, 0, 0, 0)
MATRIX(MFMAI8Ops, mfma_i32_32x32x32_i8, 32, 32, 64, Ints4, int, 0, 0, 0)
#elif defined(__GFX11__)
MATRIX(MFMAF16Flops, wmma_f32_16x16x16_f16_w32, 16, 16, 32, Halves16, float)
MATRIX(MFMABF16Flops, wmma_f32_16x16x16_bf16_w32, 16, 16, 32, Shorts16, float)
#elif defined(__gfx1200__) || defined(__gfx1201__)
MATRIX(MFMAF16Flops, wmma_f32_16x16x16_f16_w32_gfx12, 16, 16, 32, Halves8, float)
MATRIX(MFMABF16Flops, wmma_f32_16x16x16_bf16_w32_gfx12, 16, 16, 32, Shorts8, float)
#endif

#endif
