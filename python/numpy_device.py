"""Device arrays for Numba and CuPy. They are NumPy's, until a kernel would have written some."""

from typing import Any, ClassVar

import numpy

from launches import Parameter, UnknownDataError, pointer


def looking(name: str) -> Any:
    def look(array: "DeviceArray", *arguments: object) -> Any:
        return getattr(array.get(), name)(*arguments)

    return look


class DeviceArray(numpy.ndarray):  # type: ignore[misc]
    has_launched: ClassVar[bool] = False

    def get(self, *_: object, **__: object) -> Any:
        if DeviceArray.has_launched:
            raise UnknownDataError
        return self.view(numpy.ndarray)

    def __getitem__(self, index: object) -> Any:
        return on_device(super().__getitem__(index))

    def __repr__(self) -> str:
        return "?"

    copy_to_host = get
    __str__ = __repr__
    __bool__, __int__, __float__ = looking("__bool__"), looking("__int__"), looking("__float__")
    __index__, item, tolist = looking("__index__"), looking("item"), looking("tolist")


def on_device(value: Any) -> Any:
    is_array = isinstance(value, numpy.ndarray | numpy.generic)
    return numpy.asarray(value).view(DeviceArray) if is_array else value


def as_parameter(name: str, array: Any) -> Parameter:
    whole = array
    while isinstance(whole.base, numpy.ndarray):
        whole = whole.base
    return pointer(name, array.ctypes.data - whole.ctypes.data, whole.nbytes)
