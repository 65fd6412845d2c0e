"""Wheels of one module, which pip installs as it does any other."""

import base64
import hashlib
import re
import zipfile
from pathlib import Path


def tiny_wheel(folder, name, version="1.0", requires=(), tag="py3-none-any", python=None):
    """Its module has the name with underscores, and holds `VERSION`. The same arguments give the same bytes."""
    module = re.sub(r"[-.]", "_", name).lower()
    info = f"{module}-{version}.dist-info"
    extras = {extra for text in requires for extra in re.findall(r"extra == '(.*?)'", text)}
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "License: MIT"]
    metadata += [f"Requires-Python: {python}"] if python else []
    metadata += [f"Provides-Extra: {extra}" for extra in sorted(extras)]
    metadata += [f"Requires-Dist: {text}" for text in requires]
    files = {
        f"{module}.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = []
    for path, text in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
        record.append(f"{path},sha256={digest},{len(text)}\n")
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"])
    Path(folder).mkdir(parents=True, exist_ok=True)
    wheel = Path(folder, f"{module}-{version}-{tag}.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return wheel
