"""Real models with planted memory faults, and healthy ones. It needs an NVIDIA GPU.

    cases.py NAME       runs one, and prints what PyTorch itself counted, as JSON

A comment "planted: NAME" marks the line that the analysis must name.
"""

import collections
import json
import os
import sys

import torch

CASES = {}
FACTS = {}
STEPS = 12
MB = 1 << 20


def case(function):
    CASES[function.__name__] = function
    return function


def limit_to(megabytes):
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(megabytes * MB / total)


def gpt2(**sizes):
    from transformers import GPT2Config, GPT2LMHeadModel

    config = GPT2Config(**{"n_layer": 2, "n_embd": 256, "n_head": 4, "vocab_size": 8192, **sizes})
    return GPT2LMHeadModel(config).cuda()


def llama(**options):
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 512, "intermediate_size": 1024, "num_attention_heads": 8}
    config = LlamaConfig(num_hidden_layers=2, vocab_size=4096, **sizes, **options)
    with torch.device("cuda"):
        return LlamaForCausalLM(config)


def resnet():
    from torchvision.models.resnet import BasicBlock, ResNet

    return ResNet(BasicBlock, [1, 1, 1, 1]).cuda()


def tokens(*shape):
    return torch.randint(4096, shape, device="cuda")


def images(count=16):
    return torch.randn(count, 3, 112, 112, device="cuda")


def train(model, steps=STEPS, batches_in_step=1, length_of=lambda _: 256):
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(steps):
        for _ in range(batches_in_step):
            batch = tokens(4, length_of(step))
            model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        yield step


# Leaks


@case
def summed_loss():
    model, total = gpt2().eval(), 0
    for _ in range(STEPS):
        batch = tokens(4, 256)
        total += model(batch, labels=batch).loss  # planted: summed_loss


@case
def kept_predictions():
    model, kept = gpt2(), []
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(STEPS):
        batch = tokens(4, 256)
        output = model(batch, labels=batch)
        output.loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        kept.append(output.logits.detach().softmax(-1))  # planted: kept_predictions
    FACTS["step_growth"] = kept[0].nbytes


@case
def forward_hook():
    model, features = resnet().eval(), []

    def keep(_module, _inputs, output):
        features.append(output.clone())  # planted: forward_hook

    model.layer1.register_forward_hook(keep)
    with torch.no_grad():
        for _ in range(STEPS):
            model(images())
    FACTS["step_growth"] = features[0].nbytes


@case
def concatenated():
    model, scores = resnet().eval(), torch.empty(0, 1000, device="cuda")
    with torch.no_grad():
        for _ in range(STEPS):
            batch = model(images(64))
            scores = torch.cat([scores, batch])  # planted: concatenated


@case
def empty_buffers():
    buffers = {}
    for step in train(llama()):
        buffers[step] = torch.empty(MB, device="cuda")  # planted: empty_buffers
    FACTS["step_growth"] = 4 * MB


@case
def outside_pytorch():
    import cupy

    kept = []
    for _ in train(gpt2()):
        kept.append(cupy.empty(8 * MB, "uint8"))  # planted: outside_pytorch
    FACTS["step_growth"] = 8 * MB


@case
def leak_until_full():
    limit_to(1024)
    model, kept = gpt2(), []
    for _ in train(model, steps=1000):
        kept.append(torch.randn(12 * MB, device="cuda"))  # planted: leak_until_full


# Peaks, and running out


@case
def pairwise_distances():
    model = resnet().eval()
    with torch.no_grad():
        for _ in range(STEPS):
            scores = model(images(256)[..., :32, :32])
            (scores[:, None] - scores[None]).sum()  # planted: pairwise_distances


@case
def long_attention():
    limit_to(2048)
    model = llama(attn_implementation="eager", max_position_embeddings=8192)
    for length in (512, 512, 512, 512, 512, 5120):
        batch = tokens(1, length)
        model(batch, labels=batch).loss.backward()  # planted: long_attention


@case
def optimizer_too_large():
    limit_to(1536)
    model = gpt2(n_embd=2048, n_head=16)
    optimizer = torch.optim.AdamW(model.parameters())
    batch = tokens(1, 16)
    model(batch, labels=batch).loss.backward()
    optimizer.step()  # planted: optimizer_too_large


@case
def fragmented():
    limit_to(1024)
    torch.empty(900 * MB, dtype=torch.uint8, device="cuda")
    pieces = [torch.zeros(30 * MB, dtype=torch.uint8, device="cuda") for _ in range(30)]
    del pieces[::2]
    torch.zeros(300 * MB, dtype=torch.uint8, device="cuda")  # planted: fragmented


@case
def after_slow_loader():
    from torchvision import datasets, transforms

    model = resnet()
    data = datasets.FakeData(STEPS * 16, (3, 224, 224), transform=transforms.ToTensor())
    for batch, _ in torch.utils.data.DataLoader(data, batch_size=16):
        model(batch.cuda()).sum().backward()
    torch.zeros(1 << 19, 1 << 19, device="cuda")  # planted: after_slow_loader


@case
def batch_size_search():
    limit_to(1024)
    model = resnet()
    for count in (2048, 1024, 16):
        try:
            model(images(count)).sum().backward()  # planted: batch_size_search
        except torch.OutOfMemoryError:
            continue
    for _ in range(STEPS):
        model(images()).sum().backward()


# Healthy


@case
def training():
    """The batch is so small that the peak is in the optimizer's step."""
    model = gpt2(n_embd=1024, n_head=16)
    for _ in train(model, length_of=lambda _: 8):
        pass
    FACTS["parameters"] = sum(each.nbytes for each in model.parameters())


@case
def accumulation():
    model = gpt2()
    model.gradient_checkpointing_enable()
    list(train(model, steps=5, batches_in_step=4))


@case
def longer_and_longer():
    list(train(gpt2(), length_of=lambda step: 64 + 64 * step))


@case
def generation():
    model = llama().eval()
    model.generate(tokens(64, 32), min_new_tokens=24, max_new_tokens=24, do_sample=False)


@case
def bounded_queue():
    model, recent = resnet().eval(), collections.deque(maxlen=8)
    with torch.no_grad():
        for _ in range(2 * STEPS):
            recent.append(images())
            model(recent[-1])


@case
def graphs():
    model, batch = resnet().eval(), images()
    with torch.no_grad():
        model(batch)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            model(batch)
    for _ in range(STEPS):
        graph.replay()


@case
def expandable_segments():
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
    for step in train(gpt2()):
        if step == 5:
            torch.cuda.empty_cache()


@case
def compiled():
    layers = [torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)]
    model = torch.compile(torch.nn.Sequential(*layers).cuda())
    for _ in range(STEPS):
        model(torch.randn(8192, 1024, device="cuda")).sum().backward()


@case
def paused():
    """For --selected-regions. A large tensor is made in one region, and freed in the pause."""
    model = gpt2()
    for step in train(model):
        if step in (2, 8):
            torch.cuda.profiler.start()
        if step == 3:
            scratch = torch.zeros(16 * MB, device="cuda")
        if step == 4:
            torch.cuda.profiler.stop()
        if step == 5:
            del scratch
        if step == 6:
            unseen = torch.zeros(64 * MB, device="cuda")
    FACTS["unseen"] = unseen.nbytes
    FACTS["parameters"] = sum(each.nbytes for each in model.parameters())


# A leak in a second loop


@case
def validation():
    limit_to(2048)
    model, total = gpt2(), 0
    list(train(model))
    for _ in range(100):
        batch = tokens(4, 256)
        total += model(batch, labels=batch).loss  # planted: validation


def main(name):
    try:
        CASES[name]()
    finally:
        torch.cuda.synchronize()
        FACTS["peak"] = torch.cuda.max_memory_allocated()
        FACTS["reserved"] = torch.cuda.max_memory_reserved()
        print(json.dumps(FACTS))


if __name__ == "__main__":
    main(sys.argv[1])
