"""Texture and surface objects of NVIDIA's driver. The structures have the layouts of cuda.h."""

from __future__ import annotations

import struct
from contextlib import ExitStack

from hipc.runtime.drivers import Driver
from hipc.runtime.textures import Image, Texture

FORMATS = {"u1": 1, "u2": 2, "u4": 3, "i1": 8, "i2": 9, "i4": 10, "f2": 16, "f4": 32}
ARRAY_LAYERED = 1
ARRAY_SURFACE = 2
MEMORY_HOST = 1
MEMORY_ARRAY = 3
RESOURCE_ARRAY = 0
RESOURCE_LINEAR = 2
READ_AS_INTEGER = 1
NORMALIZED_COORDINATES = 2

ARRAY = struct.Struct("<3Q3I4x")  # CUDA_ARRAY3D_DESCRIPTOR: width, height, depth, format, channels, flags
COPY_SIDE = struct.Struct("<32xI4xQ8xQ8x2Q")  # of CUDA_MEMCPY3D: memory type, host pointer, array, pitch, height
COPY_EXTENT = struct.Struct("<3Q")  # which follows the source and the destination
RESOURCE = struct.Struct("<I4xQ2IQ112x")  # CUDA_RESOURCE_DESC: type, array or address, format, channels, bytes
SAMPLING = struct.Struct("<5I20x16s48x")  # CUDA_TEXTURE_DESC: address modes, filter, flags, border


def create(driver: Driver, image: Image, cleanup: ExitStack) -> int:
    """An object with a copy of the texels. When `cleanup` ends, a surface is copied back, and all is freed."""
    format = FORMATS[image.array.dtype.str[1:]]
    if image.kind == "linear":
        address = driver.get("allocate", image.array.nbytes)
        cleanup.callback(driver.functions["free"], address)
        driver.call("copy_in", address, image.array.ctypes.data, image.array.nbytes)
        resource = RESOURCE.pack(RESOURCE_LINEAR, address, format, image.channels, image.array.nbytes)
    else:
        resource = RESOURCE.pack(RESOURCE_ARRAY, _array(driver, image, format, cleanup), 0, 0, 0)
    if isinstance(image, Texture):
        handle = driver.get("create_texture", resource, _sampling(image), None)
        cleanup.callback(driver.functions["destroy_texture"], handle)
    else:
        handle = driver.get("create_surface", resource)
        cleanup.callback(driver.functions["destroy_surface"], handle)
    return handle


def _array(driver: Driver, image: Image, format: int, cleanup: ExitStack) -> int:
    width, height, depth = image.size
    flags = ARRAY_SURFACE if image.is_written else 0
    # The driver tells an array's shape by which of its sizes are 0.
    extent = (*image.size[: image.dimensions], 0, 0)[:3]
    if image.kind == "layered":
        flags |= ARRAY_LAYERED
        extent = (width, height if image.dimensions == 3 else 0, depth)
    array = driver.get("create_array", ARRAY.pack(*extent, format, image.channels, flags))
    cleanup.callback(driver.functions["destroy_array"], array)

    on_host = COPY_SIDE.pack(MEMORY_HOST, image.array.ctypes.data, 0, image.row_pitch, height)
    on_device = COPY_SIDE.pack(MEMORY_ARRAY, 0, array, 0, 0)
    whole = COPY_EXTENT.pack(image.row_pitch, height, depth)
    driver.call("copy_volume", on_host + on_device + whole)

    def copy_back(error: object, *_: object) -> None:
        if error is None:
            driver.call("copy_volume", on_device + on_host + whole)

    if image.is_written:
        cleanup.push(copy_back)
    return array


def _sampling(texture: Texture) -> bytes:
    flags = READ_AS_INTEGER if texture.gives_integers else 0
    if texture.normalized_coordinates:
        flags |= NORMALIZED_COORDINATES
    return SAMPLING.pack(*texture.address_modes, texture.is_filtered, flags, texture.border)
