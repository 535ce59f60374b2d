"""The device and precision of this process, and its place among those of `accelerate launch`."""

import os

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import parse_flag_from_env

from sabart_chat.core.errors import SabartError


def join_processes(precision: str) -> Accelerator:
    on_gpu = torch.accelerator.is_available() and not parse_flag_from_env("ACCELERATE_USE_CPU")
    if precision == "auto":  # what `accelerate launch` was told, or else bf16 where it is fast
        told = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        fast = (
            on_gpu and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        )
        precision = "bf16" if told == "no" and fast else told
    if precision == "fp16" and not on_gpu:
        raise SabartError("fp16 needs a GPU. Use bf16 or fp32.")
    # A batch need not hold every variant, so a head can go unused.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(
        cpu=not on_gpu, mixed_precision=precision.replace("fp32", "no"), kwargs_handlers=[unused]
    )
