"""Everything that is computed. Nothing here knows of Dash or Plotly."""

from .kernel_cache import ensure_kernel_cache

ensure_kernel_cache()
