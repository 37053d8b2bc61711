"""The pairs, each with the rule whose gain is checked.

The simulator was corrected on the first half. The second was measured after that.
"""

from dataclasses import dataclass


@dataclass
class Half:
    models: dict[str, str]  # cases of tests/models
    kernels: dict[str, str]  # of kernels.cu


KERNEL_DECOYS = {"staged_copy", "to_kelvin"}

HALVES = {
    "first": Half(
        models={
            "llama_attention": "unfused-attention",
            "gpt2_attention": "unfused-attention",
            "bert_precision": "no-matrix-cores",
            "gpt2_vocabulary": "misaligned-gemm",
            "vgg_layout": "memory-layout",
            "gpt2_activation": "unfused-elementwise",
            "bert_optimizer": "unfused-optimizer",
            "resnet_loader": "data-loading",
            "mobilenet_launches": "tiny-kernels",
            "bert_launches": "tiny-kernels",
            "swin_gradient_norms": "synchronization",
            "regnet_copies": "pageable-copies",
            "convnext_empty_cache": "allocation",
            "bert_small_batch_decoy": "no-matrix-cores",
            "vgg_slow_store_decoy": "memory-layout",
        },
        kernels={
            "column_sums": "bank-conflicts",
            "brighten": "poor-coalescing",
            "move_particles": "poor-coalescing",
            "logistic_map": "double-precision",
            "scale": "small-grid",
            "staged_copy": "bank-conflicts",
        },
    ),
    "second": Half(
        models={
            "qwen_attention": "unfused-attention",
            "dinov2_attention": "unfused-attention",
            "whisper_precision": "no-matrix-cores",
            "mixer_precision": "no-matrix-cores",
            "roberta_vocabulary": "misaligned-gemm",
            "wide_resnet_layout": "memory-layout",
            "albert_activation": "unfused-elementwise",
            "opt_optimizer": "unfused-optimizer",
            "efficientnet_loader": "data-loading",
            "densenet_launches": "tiny-kernels",
            "deit_items": "synchronization",
            "resnet_copies": "pageable-copies",
            "deit_small_batch_decoy": "no-matrix-cores",
            "electra_slow_store_decoy": "unfused-attention",
        },
        kernels={
            "transpose": "bank-conflicts",
            "row_norms": "poor-coalescing",
            "damped_waves": "double-precision",
            "sines": "small-grid",
            "to_kelvin": "double-precision",
        },
    ),
}


def is_decoy(name: str) -> bool:
    return name.endswith("_decoy") or name in KERNEL_DECOYS
