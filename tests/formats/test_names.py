"""How kernels' names are demangled and shortened."""

import json

import pytest
from formats.amd_files import kernel, write_csv
from formats.torch_files import kernel as torch_kernel
from formats.torch_files import write_trace
from support import summary, waveprof

GEMM = "cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_256x128_32x3_batched_strided_tn_align{}"
CUTLASS = "void cutlass::Kernel2<" + GEMM + ">(" + GEMM + "::Params)"
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::AUnaryFunctor<float, float, "
    "float, at::native::binary_internal::{}Functor<float> >, at::detail::Array<char*, 2> >(int)"
)


@pytest.mark.parametrize(
    "symbol, name",
    [
        ("_Z5scalePKDF16bi", "scale(std::bfloat16_t const*, int)"),
        ("_Z1fPDF16_PDF16bS_S0_", "f(_Float16*, std::bfloat16_t*, _Float16*, std::bfloat16_t*)"),
        ("_Z1gIDF16bEvPT_", "void g<std::bfloat16_t>(std::bfloat16_t*)"),
        ("_Z8PDF16_abi", "PDF16_ab(int)"),
    ],
)
def test_short_floating_point_types_are_demangled(symbol, name):
    path = write_csv("kernel_trace.csv", [kernel(symbol, 1000, 2000)])
    assert json.dumps(name) in waveprof("diff", path, path, "--json").stdout


@pytest.mark.parametrize(
    "name, parts",
    [
        (CUTLASS.format(1, 1), ["256x128", "tn_align1"]),
        (ELEMENTWISE.format("Mul"), ["vectorized_elementwise_kernel", "MulFunctor"]),
        (
            "Cijk_Alik_Bljk_" + "Bias_HA_SAV_" * 6 + "MT256x192x64_" + "SN_LDSB1_" * 30,
            ["MT256x192x64"],
        ),
        ("std::enable_if<true, void>::type gemv<float>(float*)", ["gemv<float>"]),
    ],
    ids=["cutlass", "pytorch", "tensile", "return type"],
)
def test_a_finding_keeps_what_tells_a_kernel_apart(name, parts):
    for library in ("cutlass", "at::native", "Cijk"):  # whose kernels get no such finding
        name = name.replace(library, "mine")
    path = write_trace([torch_kernel(name, 1, 10, 5000, grid=[2, 1, 1], block=[64, 1, 1])])
    (finding,) = json.loads(waveprof("report", path, "--json").stdout)["findings"]
    shown = finding["title"].removesuffix(" is launched with too small a grid")
    assert len(shown) <= 80 and all(part in shown for part in parts)
    assert "void" not in shown and "Params" not in shown


@pytest.mark.parametrize("toggle", ["-T", "--truncate-kernels", "-T on", "-M -T", "--inclusive -T"])
def test_a_toggle_does_not_take_the_input_for_its_value(toggle):
    path = write_csv("kernel_trace.csv", [kernel("void scale<float>(float*)", 1000, 2000)])
    assert [row["name"] for row in summary(*toggle.split(), path)["kernels"]] == ["scale"]
