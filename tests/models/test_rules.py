"""The rules about operators, on simulated traces whose kernels' names give nothing away."""

import pytest
from formats.torch_files import MI300X
from models.simulated import BF16, repeated, report, rules
from support import by_name, summary, waveprof

ROWS = 16384


def linear(program, n=4096, k=4096, share_of_peak=0.7, dtype=BF16, peak=989.4e6, **options):
    time = 2 * ROWS * n * k / (peak * share_of_peak)
    program.operator("aten::mm", [[ROWS, k], [k, n]], time, dtype, **options)


def stream(program, name, shapes, passes, **options):
    """An operator at 80% of the memory's rate."""
    elements = 1
    for size in shapes[0]:
        elements *= size
    program.operator(name, shapes, passes * elements * 2 / (0.8 * 3.352e6), **options)


def healthy(program):
    with program.module("Linear_0"):
        linear(program)
    stream(program, "aten::gelu", [[ROWS, 4096]], 2)


def top(step, **options):
    return report(repeated(step, **options))["findings"][0]


def test_when_all_is_near_its_roof_that_is_said_with_the_figure():
    path = repeated(healthy)
    result = report(path)
    assert result["findings"] == [] and "near the peak" in result["verdict"]
    assert "reach 71.1% of their roofs" in waveprof("report", path).stdout
    gemm = by_name(summary(path)["kernel_classes"])["gemm"]
    assert gemm["share_of_peak"] == pytest.approx(0.7, abs=1e-3)
    assert gemm["flops"] == 6 * 2 * ROWS * 4096 * 4096


def eager_attention(program, length=2048, columns=2048):
    with program.module("Attention_0"):
        program.operator("aten::bmm", [[64, length, 64], [64, 64, length]], 250)
        stream(program, "aten::mul", [[2, 32, length, length], []], 2)
        stream(program, "aten::_softmax", [[2, 32, length, length], [], []], 2)
        program.operator("aten::bmm", [[64, length, columns], [64, columns, 64]], 250)
    healthy(program)


def test_unfused_attention_is_found_by_its_shapes():
    finding = top(eager_attention)
    assert (finding["rule"], finding["subject"]) == ("unfused-attention", "Attention_0")
    assert "[64,2048,2048] or 537 MB" in finding["evidence"]
    assert "unfused-attention" not in rules(repeated(lambda p: eager_attention(p, columns=512)))


def test_a_loss_is_not_taken_for_attention():
    def step(program):
        linear(program, n=32768)
        stream(program, "aten::_log_softmax", [[ROWS, 32768], [], []], 2)
        stream(program, "aten::_log_softmax_backward_data", [[ROWS, 32768]] * 2, 3)
        linear(program, k=32768)

    assert rules(repeated(step)) == []


@pytest.mark.parametrize(
    "rate, expected",
    [(50e6, ["no-matrix-cores"]), (350e6, [])],
    ids=["below the vector peak", "above it, so TF32"],
)
def test_float32_is_judged_by_its_rate(rate, expected):
    def step(program):
        linear(program, dtype="float", peak=rate, share_of_peak=1)
        healthy(program)

    assert rules(repeated(step)) == expected


def test_float32_on_amd_names_its_own_peak():
    def step(program):
        linear(program, dtype="float", peak=163.4e6)
        stream(program, "aten::gelu", [[ROWS, 4096]], 2)

    finding = top(step, gpu=MI300X)
    assert finding["rule"] == "no-matrix-cores" and "1307 TFLOP/s" in finding["evidence"]


@pytest.mark.parametrize(
    "size, share_of_peak, expected",
    [(50257, 0.12, ["misaligned-gemm"]), (50257, 0.7, []), (50304, 0.12, ["slow-operator"])],
)
def test_an_odd_size_is_blamed_only_far_from_the_roof(size, share_of_peak, expected):
    def step(program):
        healthy(program)
        with program.module("Linear_1"):
            linear(program, n=size, k=768, share_of_peak=share_of_peak)

    findings = report(repeated(step))["findings"]
    assert [finding["rule"] for finding in findings] == expected
    if "misaligned-gemm" in expected:
        assert "from 50257 to 50304" in findings[0]["advice"]
        assert findings[0]["subject"] == "Linear_1"


@pytest.mark.parametrize(
    "strides, expected",
    [([802816, 3136, 56, 1], ["memory-layout"]), ([802816, 1, 14336, 256], [])],
    ids=["channels first", "channels last"],
)
def test_layout_conversions(strides, expected):
    def step(program):
        program.operator(
            "aten::convolution",
            [[256, 256, 56, 56], [256, 256, 3, 3], *[[]] * 7],
            2500,
            kernels={"nchwToNhwcKernel": 0.3, "any": 0.7},
            values=["", "", "", "[1, 1]", "[1, 1]", "[1, 1]", "False", "[0, 0]", "1"],
            strides=[strides, [2304, 1, 768, 256], *[[]] * 7],
        )
        healthy(program)

    assert rules(repeated(step)) == expected


def test_a_chain_of_elementwise_operators_is_named_with_its_module():
    def step(program):
        linear(program)
        with program.module("RMSNorm_0"):
            for name in ("pow", "mul", "add", "mul"):
                stream(program, "aten::" + name, [[ROWS, 4096], []], 2)

    finding = top(step)
    assert (finding["rule"], finding["subject"]) == ("unfused-elementwise", "RMSNorm_0")
    assert "pow, mul, add, mul" in finding["evidence"] and "rms_norm" in finding["advice"]
    # This host takes as long for a launch as the GPU for its kernel, and keeps a tenth of that.
    three_passes_ns = 3 * ROWS * 4096 * 4 / (0.8 * 3352)
    assert finding["step_cost_ns"] == pytest.approx(0.9 * three_passes_ns, rel=1e-3)


@pytest.mark.parametrize(
    "names, expected",
    [
        (["mul_", "lerp_", "addcmul_", "sqrt", "div", "addcdiv_"], ["unfused-optimizer"]),
        (["_fused_adamw_"], []),
        (["add_"], []),
    ],
)
def test_optimizers(names, expected):
    def step(program):
        healthy(program)
        with program.range("Optimizer.step#Any.step"):
            for name in names:
                stream(program, "aten::" + name, [[4096, 16384]] * 2, 3)

    assert rules(repeated(step)) == expected


@pytest.mark.parametrize(
    "kind, advice", [("Single", "num_workers=16"), ("Multi", "cannot keep up")]
)
def test_data_loading(kind, advice):
    def step(program):
        name = {"Single": "_SingleProcess", "Multi": "_MultiProcessing"}[kind]
        with program.range(f"enumerate(DataLoader)#{name}DataLoaderIter.__next__"):
            program.pause(7500)
        healthy(program)

    (finding,) = report(repeated(step))["findings"]
    assert finding["rule"] == "data-loading" and advice in finding["advice"]
    saved = {"Single": 0.98, "Multi": 0.7}[kind]
    assert finding["step_cost_ns"] == pytest.approx(saved * 7.5e6, abs=11_000)


@pytest.mark.parametrize("is_hidden", [True, False])
def test_communication_counts_only_where_it_is_exposed(is_hidden):
    def step(program):
        program.kernel("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 700, stream=9)
        program.pause(-700 * is_hidden)
        healthy(program)

    path = repeated(step)
    assert summary(path)["gpus"][0]["exposed_communication_ns"] == (not is_hidden) * 6 * 700_000
    assert rules(path) == ([] if is_hidden else ["exposed-communication"])


@pytest.mark.parametrize(
    "name, beside, expected",
    [
        ("mine", 0, ["small-grid"]),
        ("mine", 112, []),
        ("void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm>(Params)", 0, []),
        ("void at::native::reduce_kernel<512, 1>(int)", 0, []),
    ],
)
def test_a_small_grid_needs_an_empty_gpu_and_a_kernel_that_can_be_changed(name, beside, expected):
    def step(program):
        program.kernel(name, 5000, grid=[20, 1, 1], block=[256, 1, 1])
        if beside:
            program.pause(-5000)
            program.kernel("other", 5000, grid=[beside, 1, 1], block=[256, 1, 1], stream=9)

    assert rules(repeated(step, count=1)) == expected


def test_host_time_is_named_by_operators_when_there_are_no_samples():
    def step(program):
        for number in range(10):
            with program.span("cpu_op", f"aten::op{number}"):
                program.pause(500)
                program.kernel("small", 20)

    finding = top(step)
    assert finding["rule"] == "host-work" and "spread over aten::op" in finding["evidence"]


def test_the_first_screen_of_a_model():
    def step(program):
        with program.module("Net_0"):
            for layer in range(2):
                with program.module(f"Linear_{layer}"):
                    linear(program)

    path = repeated(step)
    screen = waveprof("summary", path).stdout
    assert "A step takes 1.59 ms on NVIDIA H100" in screen and "693 TFLOP/s, 70.0%" in screen
    assert "aten::mm, most on bfloat16 [16384,4096] [4096,4096]" in screen
    assert "Net_*.Linear_*" in screen
    assert "API calls" not in screen and "API calls" in waveprof("summary", path, "--top", 5).stdout
