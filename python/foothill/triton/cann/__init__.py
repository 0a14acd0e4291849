"""What kernels import as `triton.language.extra.cann`."""

from foothill.triton.cann import extension, libdevice

__all__ = ["extension", "libdevice"]
