#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>
#include <torch/library.h>

__global__ void twice_kernel(float *values, int64_t size) {
  int64_t at = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (at < size) values[at] *= 2;
}

at::Tensor twice(const at::Tensor &input) {
  at::Tensor output = input.clone(at::MemoryFormat::Contiguous);
  int64_t size = output.numel();
  twice_kernel<<<size / 256 + 1, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      output.data_ptr<float>(), size);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return output;
}

TORCH_LIBRARY(myext, library) { library.def("twice", twice); }
