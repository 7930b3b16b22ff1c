"""Builds the Cython kernels. All other metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("fastnb/kernels")
N_JOBS = os.cpu_count() or 1

# The two math flags let loops with a conditional vectorise; neither changes a result.
GCC_FLAGS = [
    "-O3",
    "-g0",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-Werror=incompatible-pointer-types",  # a loop instantiated for the wrong vector width
    "-Wno-unused-function",
    *os.environ.get("FASTNB_CFLAGS", "").split(),  # unlike CFLAGS, these override the others
]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        depends=[header.as_posix() for header in KERNELS.rglob("*.h")],
        include_dirs=[(KERNELS / "shared").as_posix(), numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=["/O2"] if sys.platform == "win32" else GCC_FLAGS,
    )
    for source in sorted(KERNELS.glob("*.pyx"))
]

if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build/cython",
            nthreads=N_JOBS,
            compiler_directives={
                "language_level": 3,
                "boundscheck": False,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
                "auto_pickle": False,
            },
        ),
        options={"build_ext": {"parallel": N_JOBS}},
    )
