"""The GPU-driven WebGPU renderer. It knows presentation messages, and neither the simulation nor the DOM."""

from .catalog import SceneError
from .quality import Quality
from .renderer import Renderer, Stats
from .views import View

__all__ = ["Quality", "Renderer", "SceneError", "Stats", "View"]
