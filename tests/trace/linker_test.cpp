// The paths and depths that rows get as they stream through the linker, and the store around it.
#include "trace/link/linker.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "simulated_reader.h"

namespace waveprof::trace {
namespace {

using Paths = std::map<std::string, std::string>;

constexpr uint32_t kEngine = 101;
constexpr uint32_t kOther = 102;

Paths paths_of(const Store& store, ScopeId Kernel::* path = &Kernel::range) {
  Paths paths;
  for (const Kernel& kernel : store.kernels) {
    paths[std::string(store.catalog[kernel.name])] = store.catalog.path(kernel.*path);
  }
  return paths;
}

TEST(Linker, WorkGoesByTheTimeAndThreadOfItsLaunch) {
  SimulatedReader reader;
  reader.range({"step", 10, 100});
  reader.range({"first", 20, 30});
  reader.range({"second", 30, 40});
  reader.op({"aten::linear", 20, 29});
  reader.op({"aten::addmm", 21, 28});
  reader.launch("before", 9);
  reader.launch("inside", 25);
  reader.launch("between", 30);
  reader.launch("elsewhere", 25, kOther);
  reader.launch("after", 100);
  const Store store = reader.load();
  EXPECT_EQ(paths_of(store), (Paths{{"before", ""},
                                    {"inside", "step/first"},
                                    {"between", "step/second"},
                                    {"elsewhere", ""},
                                    {"after", ""}}));
  EXPECT_EQ(paths_of(store, &Kernel::caller)["inside"], "aten::linear/aten::addmm");
  EXPECT_EQ(store.catalog[store.kernels[3].thread].tid, kOther);
  EXPECT_TRUE(store.catalog.losses().empty());
}

TEST(Linker, WorkWithoutALaunchGoesByItsOwnTimeAndIsCounted) {
  SimulatedReader reader;
  reader.range({"step", 10, 100});
  reader.kernel({"late", 100, 110});
  reader.kernel({"inside", 50, 60});
  const Store store = reader.load();
  EXPECT_EQ(paths_of(store), (Paths{{"inside", "step"}, {"late", ""}}));
  ASSERT_EQ(store.catalog.losses().size(), 1U);
  EXPECT_EQ(store.catalog.losses()[0].name, "ranges_inferred_from_gpu_times");
  EXPECT_EQ(store.catalog.losses()[0].count, 1U);
}

TEST(Linker, AnIdThatIsUsedAgainNamesTheLatestLaunchBeforeTheWork) {
  SimulatedReader reader;
  reader.range({"one", 10, 20});
  reader.range({"two", 50, 60});
  reader.api({"cudaLaunchKernel", 11, 12, kMain, 1});
  reader.api({"cudaLaunchKernel", 51, 52, kMain, 1});
  reader.kernel({"a", 30, 31, 0, 1});
  reader.kernel({"b", 70, 71, 0, 1});
  EXPECT_EQ(paths_of(reader.load()), (Paths{{"a", "one"}, {"b", "two"}}));
}

TEST(Linker, SpansGetTheirDepthsAndComeAfterThoseInside) {
  SimulatedReader reader;
  reader.op({"outer", 10, 100});
  reader.op({"second", 50, 60});
  reader.op({"first", 10, 50});
  reader.op({"leaf", 20, 30});
  const Store store = reader.load();
  std::string order;
  for (const Span& span : store.spans) {
    order.append(store.catalog[span.name]).append(std::to_string(span.depth)).append(" ");
  }
  EXPECT_EQ(order, "leaf2 first1 second1 outer0 ");
}

// Ranges that overlap at random, some of which never end.
struct Tangle {
  Tangle(uint32_t seed, uint32_t count) : random(seed) {
    for (uint32_t i = 0; i < count; ++i) {
      const Time start = 1 + random() % 1000;
      const Time end = random() % 10 == 0 ? 2000 : start + random() % 300;
      ranges.push_back({std::to_string(i), start, end, kMain + i % 2});
      launches.push_back({std::to_string(i), 1 + random() % 1300, 0, kMain + i % 2, i + 1});
      launches.back().end = launches.back().start + 1;
    }
  }

  void expect_all_open_ranges(const Store& store) const {
    ASSERT_EQ(store.kernels.size(), launches.size());
    for (const Kernel& kernel : store.kernels) {
      const Call& launch = launches[kernel.correlation - 1];
      std::multiset<std::string_view> expected;
      for (const Call& range : ranges) {
        const bool is_open = range.start <= launch.start && launch.start < range.end;
        if (range.tid == launch.tid && is_open) expected.insert(range.name);
      }
      std::multiset<std::string_view> found;
      for (ScopeId at = kernel.range; is_set(at); at = store.catalog[at].parent) {
        found.insert(store.catalog[store.catalog[at].name]);
      }
      ASSERT_EQ(found, expected);
    }
  }

  std::mt19937 random;
  std::vector<Call> ranges;
  std::vector<Call> launches;
};

TEST(Linker, APathHasEveryOpenRangeWhateverTheOrderOfRows) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Tangle tangle(seed, 5 + seed * 3);
    SimulatedReader reader;
    for (const Call& range : tangle.ranges) reader.range(range);
    for (const Call& launch : tangle.launches) {
      reader.api(launch);
      reader.kernel({"k", 5000, 5001, 0, launch.correlation});
    }
    std::shuffle(reader.steps.begin(), reader.steps.end(), tangle.random);
    tangle.expect_all_open_ranges(reader.load());
  }
}

TEST(Linker, PromisesChangeNoResult) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const Tangle tangle(seed, 5 + seed * 3);
    SimulatedReader reader;
    reader.promise(Promise::kNested);
    reader.promise(Promise::kRangesStated);
    for (const Call& launch : tangle.launches) reader.api(launch);
    reader.promise(Promise::kAllLaunches);
    for (const Call& range : tangle.ranges) reader.range(range);
    reader.promise(Promise::kAllSpans);
    for (const Call& launch : tangle.launches)
      reader.kernel({"k", 5000, 5001, 0, launch.correlation});
    tangle.expect_all_open_ranges(reader.load());
  }
}

TEST(Linker, RangesThatCloseInTheOrderTheyOpenedMakeFewPaths) {
  constexpr Time kCount = 4000;
  SimulatedReader reader;
  for (Time i = 0; i < kCount; ++i) {
    reader.range({std::to_string(i), 10 * i + 1, 10 * i + 5 * kCount});
    reader.launch("k", 10 * i + 5);
  }
  // Making each launch's path anew would take some six million.
  EXPECT_LT(reader.load().catalog.all<Scope>().size(), 40 * kCount);
}

TEST(Linker, GpuWorkIsNotHeldOnceAllSpansAreThere) {
  struct Counting : Sink {
    void on_kernels(std::span<const Kernel> rows) override { kernels += rows.size(); }
    size_t kernels = 0;
  } sink;
  size_t before_the_end = 0;
  SimulatedReader reader;
  reader.api({"cudaLaunchKernel", 1, 2, kMain, 1});
  reader.promise(Promise::kAllSpans);
  reader.kernel({"k", 3, 4, 0, 1});
  reader.steps.emplace_back([&](Catalog& /*catalog*/, Batcher& rows) {
    rows.flush();
    before_the_end = sink.kernels;
  });
  Catalog catalog;
  read_linked(reader, catalog, sink);
  EXPECT_EQ(before_the_end, 1U);
}

TEST(Autograd, ItsThreadIsKnownByItsNameOrItsFirstOperator) {
  SimulatedReader reader;
  reader.name_thread(kEngine, "pt_autograd_0");
  reader.range({"step", 10, 100});
  reader.launch("forward", 20);
  reader.range({"hook", 40, 45, kEngine});
  reader.launch("named", 41, kEngine);
  reader.op({"autograd::engine::evaluate_function: MmBackward0", 50, 60, 103});
  reader.launch("unnamed", 51, 103);
  reader.launch("worker", 52, kOther);
  EXPECT_EQ(
      paths_of(reader.load()),
      (Paths{{"forward", "step"}, {"named", "step/hook"}, {"unnamed", "step"}, {"worker", ""}}));
}

TEST(Autograd, ALoaderThatLaunchesMeanwhileIsNotTheCaller) {
  SimulatedReader reader;
  reader.name_thread(kEngine, "pt_autograd_0");
  reader.range({"train", 10, 100, kOther});
  reader.range({"load", 1, 100});
  for (Time time = 20; time < 30; ++time) reader.launch("forward", time, kOther);
  reader.launch("augment", 31);
  reader.launch("first", 40, kEngine);
  reader.launch("augment", 45);
  reader.launch("second", 50, kEngine);
  EXPECT_EQ(
      paths_of(reader.load()),
      (Paths{{"forward", "train"}, {"augment", "load"}, {"first", "train"}, {"second", "train"}}));
}

TEST(Autograd, ThreadsThatTakeTurnsEachGetTheirOwnPass) {
  SimulatedReader reader;
  reader.name_thread(kEngine, "pt_autograd_0");
  reader.range({"generator", 1, 1000});
  reader.range({"critic", 1, 1000, kOther});
  Time time = 10;
  for (const uint32_t tid : {kMain, kOther, kMain}) {
    for (int i = 0; i < 4; ++i) reader.launch("forward", ++time, tid);
    ++time;
    reader.launch("at " + std::to_string(time), time, kEngine);
  }
  Paths paths = paths_of(reader.load());
  paths.erase("forward");
  EXPECT_EQ(paths, (Paths{{"at 15", "generator"}, {"at 20", "critic"}, {"at 25", "generator"}}));
}

TEST(Autograd, AFrameOfBackwardSettlesWhoWaits) {
  SimulatedReader reader;
  reader.name_thread(kEngine, "pt_autograd_0");
  reader.range({"pipeline", 1, 100});
  reader.launch("forward", 20);
  reader.range({"learn", 30, 100, kOther});
  reader.span(Domain::kPython, {"torch/_tensor.py(525): backward", 31, 90, kOther});
  reader.launch("gradient", 40, kEngine);
  EXPECT_EQ(paths_of(reader.load())["gradient"], "learn");
}

TEST(Store, ASelectionThatNeedsTheWholeTraceReadsItOnce) {
  SimulatedReader reader;
  reader.launch("outside", 5);
  reader.launch("inside", 50);
  reader.range({"step", 10, 100});
  const Store store = reader.load({.start = "0%", .ranges = {"st*"}});
  EXPECT_EQ(paths_of(store), (Paths{{"inside", "step"}}));
  EXPECT_EQ(reader.readings, 1);
}

TEST(Store, ReadingAgainGivesTheSameRowsAndCountsLossesOnce) {
  SimulatedReader reader;
  reader.range({"step", 10, 100});
  reader.kernel({"inside", 50, 60});
  reader.kernel({"outside", 150, 160});
  const Store store = LinkedSource(reader, {.ranges = {"step"}}, true).load();
  EXPECT_EQ(paths_of(store), (Paths{{"inside", "step"}}));
  ASSERT_EQ(store.catalog.losses().size(), 1U);
  EXPECT_EQ(store.catalog.losses()[0].count, 1U);
}

}  // namespace
}  // namespace waveprof::trace
