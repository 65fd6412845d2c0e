"""LLaMA-Factory, as a job and as a web page."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from aictl.teaching.api import Item, manifest
from aictl.teaching.builds import choose_image, models_in_reach
from aictl.teaching.desk import Desk
from aictl.teaching.job_objects import PAYLOAD, Job
from aictl.teaching.nodes import Nodes, Wish
from aictl.teaching.placing import place

FRAMEWORK = "llama-factory"
_PAGE_PORT = 7860
# The page holds its cards even when nobody looks at it.
_PAGE_S = 8 * 3600
_RATES = {"lora": 1e-4, "freeze": 1e-4, "full": 1e-5}


def _half_precision(desk: Desk, job: Job) -> str:
    """One that every card which the job may get can compute in."""
    cluster = Nodes(desk.api)
    card = choose_image(desk, cluster, FRAMEWORK, job.wish, cluster.choose(job.wish, job.nodes), job.nodes).card
    models = models_in_reach(cluster, job.wish, card) if card else []
    return "fp16" if set(models) & set(desk.offer.get("without_bf16", [])) else "bf16"


def as_job(desk: Desk, job: Job, model: str, dataset: str, method: str, own: Mapping[str, Any]) -> Job:
    desk.require("finetune")
    settings = {
        "stage": "sft",
        "do_train": True,
        "model_name_or_path": model,
        "finetuning_type": method,
        "template": "default",
        "learning_rate": _RATES[method],
        "per_device_train_batch_size": 1,
        "output_dir": f"{desk.person.home}/jobs/{job.name}",
        "logging_steps": 5,
        "save_steps": 200,
        "save_total_limit": 3,
        "report_to": "none",
    }
    if job.wish.cards and not own.keys() & {"bf16", "fp16", "pure_bf16"}:
        settings[_half_precision(desk, job)] = True
    if method == "freeze" and not job.wish.cards:
        # The frozen layers keep the model's own precision, and only autocast joins them to the others.
        settings |= {"bf16": True, "use_cpu": True}
    plan = json.dumps({"name": job.name, "dataset": dataset, "settings": settings | dict(own)})
    wish = replace(job.wish, environment={"HF_HOME": "/scratch/hf"} | dict(job.wish.environment))
    return replace(job, wish=wish, words=["train"], files={"plan.json": plan.encode()})


def page(desk: Desk) -> Item:
    labels = desk.person.labels("ui", FRAMEWORK)
    return manifest("batch/v1/Job", desk.person.object_name("ui", FRAMEWORK), desk.namespace, labels)


def open_page(desk: Desk, wish: Wish, dry_run: bool) -> str:
    """Returns the address on the hub that leads to it."""
    desk.require("finetune")
    desk.require("workspaces")
    main, program = page(desk), (PAYLOAD / "tuning_page.py").read_text()
    settings = {"GRADIO_SERVER_PORT": str(_PAGE_PORT), "GRADIO_ANALYTICS_ENABLED": "False"}
    settings |= {"GRADIO_ROOT_PATH": f"/apps/{FRAMEWORK}", "AICTL_OWNER": desk.person.name}
    command = ["sh", "-c", f'mkdir -p {FRAMEWORK}/data && cd {FRAMEWORK} && exec python3 -c "$0"', program]
    wish = replace(wish, environment=settings | dict(wish.environment))
    template = place(desk, main["metadata"]["labels"], FRAMEWORK, wish, command).template
    template["spec"]["restartPolicy"] = "Never"
    desk.try_pod(template)
    spec = {"template": template, "backoffLimit": 2, "activeDeadlineSeconds": _PAGE_S, "ttlSecondsAfterFinished": 60}
    desk.start(main | {"spec": spec}, [], dry_run)
    return f"{desk.offer['url']}/hub/apps/{FRAMEWORK}/"
