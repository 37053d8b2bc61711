"""Planted hangs among Python's threads and processes, and look-alikes that are none."""

import ctypes
import multiprocessing
import queue
import subprocess
import sys
import threading
import time

first, second = threading.Lock(), threading.Lock()
both = threading.Barrier(2)


def start(name, function):
    thread = threading.Thread(target=function, name=name, daemon=True)
    thread.start()
    return thread


def forwards():
    with first:
        both.wait()
        second.acquire()  # at: forwards


def backwards():
    with second:
        both.wait()
        first.acquire()  # at: backwards


def deadlock():
    start("bäckwards", backwards)
    start("forwards", forwards).join()


def reentrant():
    global first, second
    first, second = threading.RLock(), threading.RLock()
    deadlock()


def keep_gil():
    ctypes.PyDLL(None).sleep(1000)  # at: keeps the GIL


def gil():
    start("hog", keep_gil)
    while True:
        time.sleep(0.01)


def take_mutex_then_gil(mutex):
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
    both.wait()
    while True:
        time.sleep(0.01)


def gil_and_mutex():
    mutex = ctypes.create_string_buffer(64)
    start("callback", lambda: take_mutex_then_gil(mutex))
    both.wait()
    ctypes.PyDLL(None).pthread_mutex_lock(mutex)  # at: wants the mutex


def produce(batches):
    batches.put(1)
    time.sleep(1000)  # at: producer


def starved():
    batches = multiprocessing.get_context("fork").Queue()
    multiprocessing.get_context("fork").Process(target=produce, args=(batches,)).start()
    while True:
        batches.get()  # at: consumer


# These are not hung.


def sleeps():
    start("idle", queue.Queue().get)
    with multiprocessing.get_context("fork").Pool(2):
        time.sleep(1000)  # at: sleeps


def runs_a_sleeper():
    subprocess.run(["sleep", "1000"], capture_output=True, check=False)


def joins_a_sleeper():
    start("sleeper", lambda: time.sleep(1000)).join()


def awaits_input():
    lines = queue.Queue()
    start("reader", lambda: lines.put(input()))
    lines.get()


globals()[sys.argv[1]]()
