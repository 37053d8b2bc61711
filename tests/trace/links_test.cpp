// The links from one row of a store to another.
#include "trace/links.h"

#include <gtest/gtest.h>

#include "simulated_reader.h"

namespace waveprof::trace {
namespace {

using Texts = std::vector<std::string>;
using Sizes = std::vector<int64_t>;

constexpr uint32_t kEngine = 101;

struct Linked {
  explicit Linked(SimulatedReader& reader) : store(reader.load()), links(store) {}

  // "name@start", which tells instances apart.
  std::string text(SpanId id) const {
    if (!is_set(id)) return "";
    return std::string(store.catalog[store[id].name]) + "@" + std::to_string(store[id].start);
  }
  std::string text(WorkId id) const {
    return is_set(id) ? std::string(store.catalog[store.kernels[index_of(id) - 1].name]) : "";
  }

  const WorkLinks& kernel(size_t place) const {
    return links.of(store.id_of(store.kernels[place]));
  }
  const SpanLinks& around_kernel(size_t place) const { return links.of(kernel(place).launch); }

  Texts dependencies() const {
    Texts texts;
    for (const Dependency& each : links.dependencies()) {
      texts.push_back(text(each.call) + ": " + (is_set(each.waiter) ? text(each.waiter) : "host") +
                      " for " + text(each.awaited) + (each.is_inferred ? "?" : ""));
    }
    return texts;
  }

  Store store;
  Links links;
};

TEST(Links, AKernelLeadsToTheInstancesAroundItsLaunch) {
  SimulatedReader reader;
  for (const Time start : {100, 200}) {
    reader.range({"step", start, start + 100});
    reader.span(Domain::kPython, {"forward", start + 1, start + 50});
    reader.op({"aten::linear", start + 2, start + 40});
    reader.op({"aten::addmm", start + 3, start + 30});
    reader.launch("gemm", start + 3);
  }
  const Linked linked(reader);
  EXPECT_EQ(linked.text(linked.kernel(1).launch), "cudaLaunchKernel@203");
  const SpanLinks& around = linked.around_kernel(1);
  EXPECT_EQ(linked.text(around.parent), "aten::addmm@203");
  EXPECT_EQ(linked.text(around.op), "aten::addmm@203");
  EXPECT_EQ(linked.text(around.call), "forward@201");
  EXPECT_EQ(linked.text(around.range), "step@200");
  EXPECT_EQ(linked.text(linked.links.of(around.op).op), "aten::linear@202");
  EXPECT_EQ(linked.text(linked.links.of(around.range).parent), "");
}

void add_backward_pass(SimulatedReader& reader, bool with_numbers) {
  const auto number = [&](uint64_t value) { return with_numbers ? value : 0; };
  reader.range({"step", 1, 100});
  reader.op({"aten::linear", 10, 19, kMain, 0, number(5)});
  reader.op({"aten::mm", 11, 18, kMain, 0, number(5)});
  reader.op({"aten::mm", 20, 29, kMain, 0, number(6)});
  for (const auto& [start, sequence] : {std::pair<Time, uint64_t>{50, 6}, {70, 5}}) {
    reader.op({"autograd::engine::evaluate_function: MmBackward0", start, start + 10, kEngine, 0,
               number(sequence), with_numbers ? Span::kBackward : 0});
    reader.op({"MmBackward0", start + 1, start + 9, kEngine, 0, number(sequence),
               with_numbers ? Span::kBackward : 0});
    reader.op({"aten::mm", start + 2, start + 8, kEngine});
    reader.launch("gradient", start + 3, kEngine);
  }
}

TEST(Links, BackwardWorkLeadsToItsForwardOperatorAndTheCallersRange) {
  for (const bool with_numbers : {true, false}) {
    SimulatedReader reader;
    add_backward_pass(reader, with_numbers);
    const Linked linked(reader);
    EXPECT_EQ(linked.text(linked.around_kernel(0).forward), "aten::mm@20");
    EXPECT_EQ(linked.text(linked.around_kernel(1).forward), "aten::mm@11");
    EXPECT_EQ(linked.around_kernel(1).forward_is_inferred, !with_numbers);
    EXPECT_EQ(linked.text(linked.around_kernel(1).op), "aten::mm@72");
    EXPECT_EQ(linked.text(linked.around_kernel(1).range), "step@1");
  }
}

// In microseconds, since the clocks of host and GPU may differ by some.
Call at(const std::string& name, Time start, Time end, uint64_t correlation) {
  return {name, start * 1000, end * 1000, kMain, correlation};
}

void add_two_streams(SimulatedReader& reader) {
  reader.api(at("cudaLaunchKernel", 10, 11, 1));
  reader.kernel(at("a", 20, 100, 1), 7);
  reader.api(at("cudaEventRecord", 12, 13, 2));
  reader.api(at("cudaLaunchKernel", 14, 15, 3));
  reader.kernel(at("b", 100, 900, 3), 7);
  reader.api(at("cudaStreamWaitEvent", 16, 17, 4));
  reader.api(at("cudaLaunchKernel", 18, 19, 5));
  reader.kernel(at("c", 101, 200, 5), 8);
  reader.api(at("cudaStreamSynchronize", 30, 201, 6));
  reader.api(at("cudaDeviceSynchronize", 210, 901, 7));
}

TEST(Links, WaitsLeadToWhatTheInputSays) {
  SimulatedReader reader;
  add_two_streams(reader);
  reader.wait({16'000, 17'000, 4, 2, Wait::Kind::kStreamForEvent}, 8, 7);
  reader.wait({30'000, 201'000, 6, 0, Wait::Kind::kHostForStream}, 8);
  reader.wait({210'000, 901'000, 7, 0, Wait::Kind::kHostForDevice}, 0);
  const Linked linked(reader);
  EXPECT_EQ(linked.dependencies(),
            (Texts{"cudaStreamWaitEvent@16000: c for a", "cudaStreamSynchronize@30000: host for c",
                   "cudaDeviceSynchronize@210000: host for b"}));
  EXPECT_EQ(linked.text(linked.kernel(1).previous), "a");
  EXPECT_EQ(linked.text(linked.kernel(2).previous), "");
}

TEST(Links, HostWaitsAreInferredWhereTheInputSaysNothing) {
  SimulatedReader reader;
  add_two_streams(reader);
  EXPECT_EQ(Linked(reader).dependencies(), (Texts{"cudaStreamSynchronize@30000: host for c?",
                                                  "cudaDeviceSynchronize@210000: host for b?"}));
}

TEST(Arguments, OperatorsInputsAreTyped) {
  SimulatedReader reader;
  reader.op({.name = "aten::made_up", .start = 1, .end = 2, .details = R"({
    "Input Dims": [[141, 512], [], [], [[2], [3]], []],
    "Input type": ["c10::BFloat16", "long int", "Scalar", "TensorList", ""],
    "Input Strides": [[1, 141], [], [], [[1], [4]], []],
    "Concrete Inputs": ["", "", "0.5", "", ""]})"});
  Linked linked(reader);
  const std::vector<Argument>& inputs = linked.links.arguments_of(SpanId{1}).inputs;
  ASSERT_EQ(inputs.size(), 6U);
  EXPECT_EQ(inputs[0].shape, (Sizes{141, 512}));
  EXPECT_EQ(inputs[0].strides, (Sizes{1, 141}));
  EXPECT_EQ(inputs[0].type.name, "bfloat16");
  EXPECT_EQ(inputs[0].type.bytes, 2U);
  EXPECT_EQ(inputs[1].kind, Argument::Kind::kTensor);
  EXPECT_EQ(inputs[1].type.name, "int64");
  EXPECT_EQ(inputs[2].kind, Argument::Kind::kScalar);
  EXPECT_EQ(inputs[2].value, "0.5");
  EXPECT_EQ(inputs[4].position, 3U);
  EXPECT_EQ(inputs[4].shape, Sizes{3});
  EXPECT_EQ(inputs[4].strides, Sizes{4});
  EXPECT_EQ(inputs[5].kind, Argument::Kind::kNone);
}

TEST(Arguments, ValuesMayBeTextAsInAmdsFormats) {
  const Arguments arguments = parse_arguments(R"({"Input Dims": "[[4, 5]]", "dtype": "Float",
    "Collective name": "allreduce", "In msg nelems": "20", "Group size": 8})");
  EXPECT_EQ(arguments.inputs.at(0).shape, (Sizes{4, 5}));
  const Collective collective = arguments.collective.value_or(Collective{});
  EXPECT_EQ(collective.name, "allreduce");
  EXPECT_EQ(collective.type.bytes, 4U);
  EXPECT_EQ(collective.input_elements, 20U);
  EXPECT_EQ(collective.output_elements, std::nullopt);
  EXPECT_EQ(collective.group_size, 8U);
}

TEST(Arguments, OtherDetailsGiveNone) {
  for (const char* details : {"{", "[1]", R"({"Input Dims": 3})", R"({"peer": 1})"}) {
    const Arguments arguments = parse_arguments(details);
    EXPECT_TRUE(arguments.inputs.empty() && !arguments.collective) << details;
  }
}

}  // namespace
}  // namespace waveprof::trace
