"""A PyTorch job to start from. It runs on CPUs or cards, on any number of nodes, and resumes after any restart."""

import argparse
import itertools
import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from aictl_checkpoints import Checkpoints
from aictl_throughput import Throughput
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=500)
parser.add_argument("--save-every", type=int, default=50)
parser.add_argument("--pause", type=float, default=0, help="seconds after each step, to watch it")
options = parser.parse_args()

kind, backend = {"cpu": ("cpu", "gloo"), "ascend": ("npu", "hccl")}.get(os.environ["AICTL_VENDOR"], ("cuda", "nccl"))
if kind == "npu":
    import torch_npu  # noqa: F401
device = "cpu" if kind == "cpu" else f"{kind}:{os.environ['LOCAL_RANK']}"
if kind != "cpu":
    getattr(torch, kind).set_device(device)
dist.init_process_group(backend)
is_first, world = dist.get_rank() == 0, dist.get_world_size()

# Your own data and model go here.
torch.manual_seed(0)
points = torch.randn(4096, 16)
data = TensorDataset(points, (points[:, 0] * points[:, 1] > 0).long())
model = torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

# One rank chooses, since another node may not see the newest checkpoint yet.
checkpoints, step = Checkpoints(), 0
latest = checkpoints.latest() if is_first else None
shared = [torch.load(latest / "state.pt", map_location="cpu") if latest else None]
dist.broadcast_object_list(shared)
if state := shared[0]:
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    step = state["step"]
print(f"rank {dist.get_rank()} of {world} starts from step {step}")


def write(folder: Path) -> None:
    torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, folder / "state.pt")


parallel, sampler = DistributedDataParallel(model), DistributedSampler(data)
loader = DataLoader(data, batch_size=64, sampler=sampler)
throughput = Throughput("samples")
while step < options.steps:
    sampler.set_epoch(step)
    for inputs, targets in itertools.islice(loader, options.steps - step):
        with torch.autocast(kind, dtype=torch.bfloat16, enabled=kind != "cpu"):
            scores = parallel(inputs.to(device))
        # The loss stays in FP32, where it is stable.
        loss = torch.nn.functional.cross_entropy(scores.float(), targets.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        step += 1
        throughput.add(len(inputs) * world)
        if is_first and (step % options.save_every == 0 or step == options.steps):
            checkpoints.save(step, write)
            print(f"step {step}, {world} ranks, loss {loss.item():.4f}")
            throughput.report()
        time.sleep(options.pause)
checkpoints.wait()
dist.destroy_process_group()
