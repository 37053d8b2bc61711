"""Library models, each run with one well-known problem, or without it if `fixed`.

A case builds its model on the CPU, and returns a function that moves it to the GPU and gives the
step to repeat. The weights are random, as they do not change the work.
"""

import timm
import torch
import torchvision
import transformers as hf
from torch.nn import functional

BF16 = torch.bfloat16
CASES = {}


def case(rule, compiles=False):
    def register(build):
        CASES[build.__name__] = (rule, compiles, build)
        return build

    return register


def tokens(batch, length, words=30000):
    return torch.randint(words, (batch, length), device="cuda")


def images(batch, size=224, dtype=torch.float32):
    return torch.randn(batch, 3, size, size, device="cuda", dtype=dtype)


def inference(model, make_inputs, dtype=BF16):
    def start():
        model.to("cuda", dtype).eval()
        inputs = make_inputs()
        return torch.no_grad()(lambda: model(*inputs))

    return start


def training(model, make_batch, loss_of, dtype=None, autocast=False, after=None, **adam):
    def start():
        model.to("cuda", dtype).train()
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, **(adam or {"fused": True}))
        batch = make_batch()

        def step():
            with torch.autocast("cuda", BF16, enabled=autocast):
                loss = loss_of(model, batch)
            loss.backward()
            if after:
                after(model)
            optimizer.step()
            optimizer.zero_grad()

        return step

    return start


def language_loss(model, batch):
    return model(batch, labels=batch).loss


def image_loss(model, batch):
    labels = torch.zeros(len(batch), dtype=torch.long, device="cuda")
    return functional.cross_entropy(model(batch), labels)


def llama(layers=4, width=2048, attention="sdpa", kind=hf.LlamaModel):
    sizes = {"hidden_size": width, "intermediate_size": width * 11 // 4}
    heads = {"num_attention_heads": width // 64, "num_key_value_heads": width // 256}
    return kind(
        hf.LlamaConfig(num_hidden_layers=layers, attn_implementation=attention, **sizes, **heads)
    )


def gpt2(kind, attention="sdpa", activation="gelu_pytorch_tanh", words=50304):
    options = {"attn_implementation": attention, "activation_function": activation}
    return kind(hf.GPT2Config(n_layer=4, vocab_size=words, use_cache=False, **options))


def bert(kind=hf.BertModel, **options):
    return kind(hf.BertConfig(num_hidden_layers=4, vocab_size=30528, **options))


def replayed(start):
    """The same step, from a CUDA graph."""

    def start_with_graph():
        step = start()
        step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        graph.step = step  # which owns the inputs
        return graph.replay

    return start_with_graph


@case("unfused-attention")
def llama_attention(fixed):
    return inference(llama(attention="sdpa" if fixed else "eager"), lambda: [tokens(2, 4096)])


@case("unfused-attention")
def gpt2_attention(fixed):
    model = gpt2(hf.GPT2Model, "sdpa" if fixed else "eager")
    return training(model, lambda: tokens(32, 1024), lambda m, x: m(x)[0].mean(), BF16)


@case("unfused-attention")
def unet_attention(fixed):
    import diffusers
    from diffusers.models import attention_processor

    model = diffusers.UNet2DConditionModel(
        block_out_channels=(320, 640),
        down_block_types=["CrossAttnDownBlock2D", "DownBlock2D"],
        up_block_types=["UpBlock2D", "CrossAttnUpBlock2D"],
        layers_per_block=1,
        cross_attention_dim=768,
    )
    if not fixed:
        model.set_attn_processor(attention_processor.AttnProcessor())

    def inputs():
        options = {"device": "cuda", "dtype": torch.float16}
        sizes = [(8, 4, 64, 64), (8,), (8, 77, 768)]
        return [torch.rand(size, **options) for size in sizes]

    return inference(model, inputs, torch.float16)


@case("no-matrix-cores")
def bert_precision(fixed):
    return inference(bert(), lambda: [tokens(64, 512)], BF16 if fixed else torch.float32)


@case("no-matrix-cores")
def vit_precision(fixed):
    model = timm.create_model("vit_base_patch16_224", depth=4)
    return training(model, lambda: images(128), image_loss, autocast=fixed)


@case("no-matrix-cores")
def dit_precision(fixed):
    import diffusers

    dtype = BF16 if fixed else torch.float32

    def inputs():
        latents = torch.randn(64, 4, 32, 32, device="cuda", dtype=dtype)
        return [latents, tokens(1, 64, 1000)[0], tokens(1, 64, 1000)[0]]

    return inference(diffusers.DiTTransformer2DModel(num_layers=4), inputs, dtype)


@case("misaligned-gemm")
def gpt2_vocabulary(fixed):
    model = gpt2(hf.GPT2LMHeadModel, words=50304 if fixed else 50257)
    return training(model, lambda: tokens(16, 1024), language_loss, BF16)


@case("misaligned-gemm")
def bert_pruned(fixed):
    return inference(bert(intermediate_size=2560 if fixed else 2555), lambda: [tokens(128, 512)])


@case("memory-layout")
def resnet_layout(fixed):
    layout = torch.channels_last if fixed else torch.contiguous_format
    model = torchvision.models.resnet50().to(memory_format=layout)
    return training(
        model, lambda: images(256).contiguous(memory_format=layout), image_loss, autocast=True
    )


@case("memory-layout")
def vgg_layout(fixed):
    layout = torch.channels_last if fixed else torch.contiguous_format
    model = timm.create_model("repvgg_b1").to(memory_format=layout)
    return inference(model, lambda: [images(256, dtype=BF16).contiguous(memory_format=layout)])


@case("unfused-elementwise", compiles=True)
def llama_elementwise(fixed):
    model = llama(layers=2, width=1024)
    return inference(torch.compile(model) if fixed else model, lambda: [tokens(64, 1024)])


@case("unfused-elementwise")
def gpt2_activation(fixed):
    model = gpt2(hf.GPT2Model, activation="gelu_pytorch_tanh" if fixed else "gelu_new")
    return inference(model, lambda: [tokens(64, 1024)])


@case("unfused-optimizer")
def bert_optimizer(fixed):
    adam = {"fused": True} if fixed else {"foreach": False}
    model = bert(hidden_size=2048, intermediate_size=8192, num_attention_heads=16)
    return training(model, lambda: tokens(8, 512), lambda m, x: m(x)[1].mean(), BF16, **adam)


@case("unfused-optimizer")
def lightgcn_optimizer(fixed):
    from torch_geometric.nn.models import LightGCN

    nodes = 2_000_000

    def loss_of(model, edges):
        liked, other = model(edges, edges[:, :4096]).chunk(2)
        return functional.softplus(other - liked).mean()

    model = LightGCN(nodes, 64, num_layers=0)
    adam = {"fused": True} if fixed else {"foreach": True}
    return training(model, lambda: tokens(2, 100_000, nodes), loss_of, **adam)


@case("data-loading")
def resnet_loader(fixed):
    transforms = torchvision.transforms
    augment = [transforms.RandomResizedCrop(224), transforms.PILToTensor()]
    pictures = torchvision.datasets.FakeData(10**6, (3, 96, 96), 10, transforms.Compose(augment))
    loader = torch.utils.data.DataLoader(pictures, 96, num_workers=8 * fixed, pin_memory=True)
    model = torchvision.models.resnet50().to(memory_format=torch.channels_last)

    def loss_of(model, batches):
        batch = next(batches)[0].cuda(non_blocking=True)
        return image_loss(model, batch.to(BF16, memory_format=torch.channels_last))

    return training(model, lambda: iter(loader), loss_of, autocast=True)


@case("tiny-kernels")
def mobilenet_launches(fixed):
    model = timm.create_model("mobilenetv3_large_100").to(memory_format=torch.channels_last)
    start = inference(model, lambda: [images(1, dtype=BF16)])
    return replayed(start) if fixed else start


@case("synchronization")
def swin_gradient_norms(fixed):
    def log_norms(model):
        gradients = [parameter.grad for parameter in model.parameters()]
        if fixed:
            return torch.nn.utils.get_total_norm(gradients)
        return [(each.min().item(), each.max().item(), each.norm().item()) for each in gradients]

    model = timm.create_model("swin_tiny_patch4_window7_224")
    return training(model, lambda: images(96, dtype=BF16), image_loss, BF16, after=log_norms)


@case("pageable-copies")
def regnet_copies(fixed):
    model = timm.create_model("regnetx_008").to(memory_format=torch.channels_last)

    def start():
        model.to("cuda", BF16).eval()
        batch = torch.randn(256, 3, 224, 224, pin_memory=fixed)

        def step():
            on_gpu = batch.to("cuda", non_blocking=fixed)
            return model(on_gpu.to(BF16, memory_format=torch.channels_last))

        return torch.no_grad()(step)

    return start


@case("allocation")
def convnext_empty_cache(fixed):
    def free_memory(model):
        if not fixed:
            torch.cuda.empty_cache()

    model = timm.create_model("convnext_tiny").to(memory_format=torch.channels_last)
    return training(model, lambda: images(128, dtype=BF16), image_loss, BF16, after=free_memory)


@case("recompilation", compiles=True)
def distilbert_lengths(fixed):
    model = hf.DistilBertModel(hf.DistilBertConfig(n_layers=1))
    compiled = torch.compile(model, dynamic=False)

    def start():
        model.to("cuda", BF16).eval()
        lengths = iter([512] * 3 + [448, 512, 512, 384, 512, 512, 320] + [512] * 100)
        return torch.no_grad()(lambda: compiled(tokens(128, 512 if fixed else next(lengths))))

    return start
