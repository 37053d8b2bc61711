"""More models with a problem and its fix, for checking predictions. No rule was written for these.

In a decoy the fix gains nothing, because something else limits the step.
"""

import time

import timm
import torch
import torchvision
import transformers as hf
from cases import (
    BF16,
    CASES,
    bert,
    case,
    image_loss,
    images,
    inference,
    language_loss,
    replayed,
    tokens,
    training,
)

__all__ = ["CASES"]
CHANNELS_LAST = torch.channels_last


def vision(name, **options):
    return timm.create_model(name, **options).to(memory_format=CHANNELS_LAST)


def mean_of_output(model, batch):
    return model(batch)[0].mean()


class SlowStore(torch.utils.data.Dataset):
    """Each batch takes as long as a read from a remote store."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        time.sleep(self.seconds)
        return index


def fed_slowly(start, seconds):
    def start_with_loader():
        step = start()
        batches = iter(torch.utils.data.DataLoader(SlowStore(seconds), None))
        return lambda: (next(batches), step())

    return start_with_loader


@case("tiny-kernels")
def bert_launches(fixed):
    start = inference(bert().encoder, lambda: [torch.randn(1, 64, 768, device="cuda", dtype=BF16)])
    return replayed(start) if fixed else start


@case("no-matrix-cores")
def bert_small_batch_decoy(fixed):
    return inference(bert(), lambda: [tokens(4, 128)], BF16 if fixed else torch.float32)


@case("memory-layout")
def vgg_slow_store_decoy(fixed):
    layout = CHANNELS_LAST if fixed else torch.contiguous_format
    model = timm.create_model("repvgg_a2").to(memory_format=layout)
    start = inference(model, lambda: [images(256, dtype=BF16).contiguous(memory_format=layout)])
    return fed_slowly(start, 0.025)


@case("unfused-attention")
def qwen_attention(fixed):
    sizes = {"hidden_size": 1536, "intermediate_size": 8960, "vocab_size": 32000}
    heads = {"num_attention_heads": 12, "num_key_value_heads": 2}
    attention = "sdpa" if fixed else "eager"
    config = hf.Qwen2Config(num_hidden_layers=3, attn_implementation=attention, **sizes, **heads)
    return inference(hf.Qwen2Model(config), lambda: [tokens(8, 2048)])


@case("unfused-attention")
def dinov2_attention(fixed):
    attention = "sdpa" if fixed else "eager"
    model = hf.Dinov2Model(hf.Dinov2Config(num_hidden_layers=4, attn_implementation=attention))
    return training(model, lambda: images(24, 518, BF16), mean_of_output, BF16)


@case("no-matrix-cores")
def whisper_precision(fixed):
    dtype = BF16 if fixed else torch.float32
    sizes = {"d_model": 768, "encoder_attention_heads": 12, "encoder_ffn_dim": 3072}
    model = hf.WhisperModel(hf.WhisperConfig(decoder_layers=0, **sizes)).encoder
    return inference(model, lambda: [torch.randn(16, 80, 3000, device="cuda", dtype=dtype)], dtype)


@case("no-matrix-cores")
def mixer_precision(fixed):
    model = timm.create_model("mixer_s16_224")
    return training(model, lambda: images(128), image_loss, autocast=fixed)


@case("misaligned-gemm")
def roberta_vocabulary(fixed):
    config = hf.RobertaConfig(num_hidden_layers=4, vocab_size=50304 if fixed else 50265)
    return training(hf.RobertaForMaskedLM(config), lambda: tokens(64, 256), language_loss, BF16)


@case("memory-layout")
def wide_resnet_layout(fixed):
    layout = CHANNELS_LAST if fixed else torch.contiguous_format
    model = torchvision.models.wide_resnet50_2().to(memory_format=layout)
    return inference(model, lambda: [images(256, dtype=BF16).contiguous(memory_format=layout)])


@case("unfused-elementwise")
def albert_activation(fixed):
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
    activation = "gelu_pytorch_tanh" if fixed else "gelu_new"
    config = hf.AlbertConfig(num_hidden_layers=6, hidden_act=activation, **sizes)
    return inference(hf.AlbertModel(config), lambda: [tokens(128, 512)])


@case("unfused-optimizer")
def opt_optimizer(fixed):
    sizes = {"hidden_size": 2048, "ffn_dim": 8192, "num_attention_heads": 32}
    model = hf.OPTModel(hf.OPTConfig(num_hidden_layers=3, **sizes))
    adam = {"fused": True} if fixed else {"foreach": True}
    return training(model, lambda: tokens(8, 1024), mean_of_output, BF16, **adam)


@case("data-loading")
def efficientnet_loader(fixed):
    transforms = torchvision.transforms
    augment = [transforms.Resize(224), transforms.ColorJitter(0.2), transforms.PILToTensor()]
    pictures = torchvision.datasets.FakeData(10**6, (3, 64, 64), 10, transforms.Compose(augment))
    loader = torch.utils.data.DataLoader(pictures, 64, num_workers=8 * fixed, pin_memory=True)

    def loss_of(model, batches):
        batch = next(batches)[0].cuda(non_blocking=True)
        return image_loss(model, batch.to(BF16, memory_format=CHANNELS_LAST))

    return training(vision("efficientnet_b0"), lambda: iter(loader), loss_of, BF16)


@case("tiny-kernels")
def densenet_launches(fixed):
    start = inference(vision("densenet121"), lambda: [images(4, dtype=BF16)])
    return replayed(start) if fixed else start


@case("synchronization")
def deit_items(fixed):
    def check_gradients(model):
        peaks = (parameter.grad.abs().max() for parameter in model.parameters())
        return list(peaks) if fixed else [peak.item() for peak in peaks]

    model = timm.create_model("deit_small_patch16_224")
    return training(model, lambda: images(256, dtype=BF16), image_loss, BF16, after=check_gradients)


@case("pageable-copies")
def resnet_copies(fixed):
    model = vision("resnet34")

    def start():
        model.to("cuda", BF16).eval()
        batch = torch.zeros(256, 3, 256, 256, dtype=torch.float16, pin_memory=fixed)

        def step():
            on_gpu = batch.to("cuda", non_blocking=fixed)
            return model(on_gpu.to(BF16, memory_format=CHANNELS_LAST))

        return torch.no_grad()(step)

    return start


@case("no-matrix-cores")
def deit_small_batch_decoy(fixed):
    dtype = BF16 if fixed else torch.float32
    model = timm.create_model("deit_small_patch16_224")
    return inference(model, lambda: [images(4, dtype=dtype)], dtype)


@case("unfused-attention")
def electra_slow_store_decoy(fixed):
    attention = "sdpa" if fixed else "eager"
    model = hf.ElectraModel(hf.ElectraConfig(num_hidden_layers=3, attn_implementation=attention))
    return fed_slowly(inference(model, lambda: [tokens(512, 512)]), 0.04)
