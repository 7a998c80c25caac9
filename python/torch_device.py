"""A GPU for PyTorch, whose tensors have shapes and strides and no contents."""

import graphlib
import types
from typing import Any

import torch
from torch._subclasses import fake_tensor

from launches import Idle, Parameter, Recorder, UnknownDataError, capability, pointer

# Far apart, so that no two allocations meet.
ALLOCATION_STEP = 1 << 40


def as_parameter(name: str, tensor: torch.Tensor) -> Parameter:
    offset = int(tensor.storage_offset()) * tensor.element_size()
    return pointer(name, offset, tensor.untyped_storage().nbytes())


def warm_up() -> None:
    """The first operation on such a tensor imports much of PyTorch."""
    with fake_tensor.FakeTensorMode():
        (torch.randn(2, 2) @ torch.ones(2, 2)).half().sum()


def stand_in_for_cuda(recorder: Recorder) -> None:
    chip, (major, minor) = recorder.chip, capability(recorder.chip)
    properties = types.SimpleNamespace(
        name=chip["product"],
        gcnArchName=chip["name"],
        major=major,
        minor=minor,
        multi_processor_count=chip["multiprocessors"],
        max_threads_per_multi_processor=chip["threads"],
        regs_per_multiprocessor=chip["registers"],
        shared_memory_per_multiprocessor=chip["shared_bytes"],
        shared_memory_per_block_optin=chip["most_shared_bytes"],
        warp_size=chip["lanes"],
        L2_cache_size=chip["cache_bytes"],
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": major >= 8,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": chip["product"],
        "get_device_capability": (major, minor),
        "get_device_properties": properties,
        "is_current_stream_capturing": False,
    }
    nothing = ("_lazy_init", "init", "set_device", "synchronize", "empty_cache", "manual_seed_all")
    for name, answer in (answers | dict.fromkeys(nothing)).items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    for name in ("Stream", "Event", "stream", "device", "current_stream", "default_stream"):
        setattr(torch.cuda, name, Idle)
    if chip["name"].startswith("gfx"):
        torch.version.hip = torch.version.hip or "7.0"


def stand_in_for_contents() -> None:
    starts: dict[int, int] = {}

    def address(tensor: torch.Tensor) -> int:
        start = starts.setdefault(tensor.untyped_storage()._cdata, len(starts) + 1)
        return start * ALLOCATION_STEP + int(tensor.storage_offset() * tensor.element_size())

    def refuse(*_: object, **__: object) -> None:
        raise UnknownDataError

    own = {"data_ptr": address, "__format__": lambda *_: "?", "numpy": refuse}
    for name, function in own.items():
        setattr(fake_tensor.FakeTensor, name, function)
    # A check of results passes, so that the script goes on to its next kernel.
    for home, name in ((torch, "allclose"), (torch, "equal"), (torch.testing, "assert_close")):
        setattr(home, name, lambda *_, **__: True)
    # It would overwrite a file with tensors that have no contents.
    torch.save = refuse


def gradients_through(node: Any, given: dict[int, torch.Tensor]) -> list[Any]:
    """One for each edge that leads on to another node."""
    if hasattr(node, "variable"):
        node.variable.grad = given.get(0)
        return []
    incoming = [
        given[nth] if nth in given else torch.zeros(own.shape, dtype=own.dtype, device="cuda")
        for nth, own in enumerate(node._input_metadata)
    ]
    is_users = hasattr(node, "needs_input_grad")
    made = node.apply(*incoming) if is_users else node(*incoming)
    needed = node.needs_input_grad if is_users else [to for to, _ in node.next_functions]
    outgoing = made if isinstance(made, tuple) else (made,)
    return [own for own, is_needed in zip(outgoing, needed, strict=False) if is_needed]


@torch.no_grad()  # type: ignore[untyped-decorator]
def backward(tensors: Any, grad_tensors: Any = None, *_: object, **__: object) -> None:
    """PyTorch's own engine asks the driver for streams."""
    roots = [tensors] if isinstance(tensors, torch.Tensor) else list(tensors)
    seeds = grad_tensors if isinstance(grad_tensors, list | tuple) else [grad_tensors] * len(roots)
    waiting: dict[Any, dict[int, torch.Tensor]] = {}
    for root, seed in zip(roots, seeds, strict=True):
        own = torch.ones_like(root) if seed is None else seed
        waiting.setdefault(root.grad_fn, {})[root.output_nr] = own
    edges: dict[Any, list[Any]] = {}
    unseen = list(waiting)
    while unseen:
        node = unseen.pop()
        if node not in edges:
            edges[node] = [edge for edge in node.next_functions if edge[0]]
            unseen += [to for to, _ in edges[node]]
    later = {node: [to for to, _ in own] for node, own in edges.items()}
    for node in reversed(list(graphlib.TopologicalSorter(later).static_order())):
        gradients = gradients_through(node, waiting.get(node, {}))
        for (to, slot), gradient in zip(edges[node], gradients, strict=False):
            slots = waiting.setdefault(to, {})
            if gradient is not None:
                slots[slot] = slots[slot] + gradient if slot in slots else gradient


def install(recorder: Recorder) -> None:
    mode = fake_tensor.FakeTensorMode(allow_non_fake_inputs=True)
    mode.__enter__()
    fake_tensor.init_gpu_context = lambda *_: None
    stand_in_for_cuda(recorder)
    stand_in_for_contents()
    torch.autograd.backward = backward
