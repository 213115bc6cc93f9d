#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cuda_runtime.h>

__global__ void saxpy_kernel(size_t n, float a, const float *x, float *y) {
  size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

static cudaError_t on_the_gpu(size_t n, float a, const void *x, void *y) {
  size_t bytes = n * sizeof(float);
  float *both = nullptr;
  cudaError_t status = cudaMalloc(&both, 2 * bytes);
  if (!status) status = cudaMemcpy(both, x, bytes, cudaMemcpyHostToDevice);
  if (!status) status = cudaMemcpy(both + n, y, bytes, cudaMemcpyHostToDevice);
  if (!status) {
    saxpy_kernel<<<n / 256 + 1, 256>>>(n, a, both, both + n);
    status = cudaGetLastError();
  }
  if (!status) status = cudaMemcpy(y, both + n, bytes, cudaMemcpyDeviceToHost);
  cudaFree(both);
  return status;
}

static PyObject *saxpy(PyObject *, PyObject *args) {
  float a;
  Py_buffer x, y;
  if (!PyArg_ParseTuple(args, "fy*w*", &a, &x, &y)) return nullptr;
  cudaError_t status = cudaErrorInvalidValue;
  if (x.len == y.len) status = on_the_gpu(x.len / sizeof(float), a, x.buf, y.buf);
  PyBuffer_Release(&x);
  PyBuffer_Release(&y);
  if (status) return PyErr_Format(PyExc_RuntimeError, "%s (%d)", cudaGetErrorName(status), status);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"saxpy", saxpy, METH_VARARGS, "y += a * x"}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", nullptr, -1, methods};

PyMODINIT_FUNC PyInit__native() {
  char version[16];
  snprintf(version, sizeof version, "%d.%d", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
  PyObject *module = PyModule_Create(&definition);
  if (module && PyModule_AddStringConstant(module, "COMPILED_BY", version)) Py_CLEAR(module);
  return module;
}
