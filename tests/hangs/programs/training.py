"""Planted hangs in PyTorch. Those with ranks are for torchrun, except `spawned`."""

import ctypes
import datetime
import multiprocessing
import os
import sys
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset


class Samples(Dataset):
    def __init__(self, lock):
        self.lock = lock

    def __len__(self):
        return 100

    def __getitem__(self, index):
        if index == 42:
            self.lock.acquire()  # at: dataset
        return torch.zeros(4)


def loader(workers=2):
    lock = multiprocessing.Lock()
    lock.acquire()
    for batch in DataLoader(Samples(lock), batch_size=4, num_workers=workers):  # at: batches
        batch.sum()


def reduce_in_steps(rank):
    for step in range(10):
        if rank == 1 and step == 7:
            time.sleep(1000)  # at: checkpoint
        dist.all_reduce(torch.ones(4))  # at: all_reduce


def absent():
    dist.init_process_group("gloo")
    reduce_in_steps(dist.get_rank())


def times_out():
    dist.init_process_group("gloo")
    group = dist.new_group(timeout=datetime.timedelta(seconds=6))
    if dist.get_rank() == 1:
        time.sleep(1000)  # at: never comes
    dist.all_reduce(torch.ones(4), group=group)


def skips():
    dist.init_process_group("gloo")
    for step in range(10):
        if dist.get_rank() != 1 or step != 7:
            dist.all_reduce(torch.ones(4))  # at: loss
    dist.barrier()  # at: barrier


def uneven():
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
    for _ in range(7 if dist.get_rank() == 1 else 10):
        model(torch.ones(4)).sum().backward()  # at: backward
    time.sleep(1000)  # at: evaluates


def spawned_rank(rank):
    dist.init_process_group("gloo", f"file://{os.getcwd()}/store", rank=rank, world_size=3)
    reduce_in_steps(rank)


def spawned():
    torch.multiprocessing.spawn(spawned_rank, nprocs=3)


def kernel():
    values = torch.ones(1000, device="cuda")
    torch.cuda._sleep(1)
    for step in range(100):
        values = values * 1.01
        if step == 50:
            torch.cuda._sleep(20_000_000_000)  # ten seconds or so
        values.sum().item()  # at: item


def healthy():
    """It is nearly always in the same wait for the GPU, and nothing is traced."""
    values = torch.ones(1000, device="cuda")
    ctypes.CDLL("libcuda.so.1").cuProfilerStop()
    while True:
        torch.cuda._sleep(200_000_000)
        values.sum().item()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
