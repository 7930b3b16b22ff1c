/* For `make cross`: MinGW's headers need __GNUC__, and without it the kernels take MSVC's branch. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <complex.h>
#include <intrin.h>

#undef __GNUC__
