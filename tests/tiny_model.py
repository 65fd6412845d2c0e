"""A real chat model that is small enough to tune and serve on one core: SmolLM2-135M-Instruct (Apache-2.0)."""

import hashlib
import shutil
import sys
from pathlib import Path

from aictl.bundle.download import download
from aictl.bundle.store import Store
from aictl.files import locked
from aictl.lab.commands import run
from aictl.paths import cache_dir

URL = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac"
FILES = {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "generation_config.json": "87b916edaaab66b3899b9d0dd0752727dff6666686da0504d89ae0a6e055a013",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    "special_tokens_map.json": "2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
}
GGUF = "gguf==0.19.0"
CONVERTER = Path(__file__).with_name("tiny_model_gguf.py")


def _convert(source: Path, target: Path) -> None:
    packages = target.with_name("packages")
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary=:all:", "--target", packages, GGUF)
    run("env", f"PYTHONPATH={packages}", sys.executable, CONVERTER, source, target)
    shutil.rmtree(packages)


def tiny_model() -> Path:
    """A folder with the model as published, in `hf`, and as `model.gguf`."""
    key = hashlib.sha256(repr([FILES, GGUF, CONVERTER.read_text()]).encode()).hexdigest()[:12]
    final = cache_dir() / "models" / f"tiny-{key}"
    with locked(final.with_suffix(".lock")):
        if not final.exists():
            partial = final.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            (partial / "hf").mkdir(parents=True)
            for name, digest in FILES.items():
                shutil.copyfile(download(Store(), f"{URL}/{name}", digest), partial / "hf" / name)
            _convert(partial / "hf", partial / "model.gguf")
            partial.rename(final)
    return final
