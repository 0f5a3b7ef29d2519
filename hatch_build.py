"""Giving afterwit the model's runtime wherever that has a wheel.

No marker tells musl from glibc, or an old macOS from a new one. So the machine that builds the
package, which is the one that installs it from a clone, is asked which wheels it takes.
"""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement
from packaging.tags import platform_tags

# The oldest platform that takes onnxruntime's newest wheels, for each system.
_PLATFORMS = {
    "manylinux_2_28_x86_64",
    "manylinux_2_28_aarch64",
    "macosx_14_0_arm64",
    "win_amd64",
}
# For these there are only older wheels, and none for Python 3.14.
_OLDER_PLATFORMS = {"macosx_13_0_arm64", "macosx_13_0_x86_64"}
_LAST_FOR_OLDER = "onnxruntime<1.24"
# The answer holds only here. uv leaves this value empty when it resolves for another system.
_ON_THIS_MACHINE = "platform_version != ''"


def runtime_for(platforms: Iterable[str], runtime: list[str]) -> list[str]:
    """Return the requirements in `runtime`, if a machine that takes such wheels can have them."""
    taken = set(platforms)
    if taken & _PLATFORMS:
        return [_only_if(line, _ON_THIS_MACHINE) for line in runtime]
    if taken & _OLDER_PLATFORMS:
        condition = f"{_ON_THIS_MACHINE} and python_version < '3.14'"
        return [_only_if(line, condition) for line in (*runtime, _LAST_FOR_OLDER)]
    return []


def _only_if(line: str, condition: str) -> str:
    requirement = Requirement(line)
    if requirement.marker:
        condition = f"({requirement.marker}) and {condition}"
    return f"{requirement.name}{requirement.specifier}; {condition}"


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        runtime = metadata["optional-dependencies"]["meaning"]
        metadata["dependencies"] = self.config["everywhere"] + runtime_for(platform_tags(), runtime)
