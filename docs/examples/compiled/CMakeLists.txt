cmake_minimum_required(VERSION 3.24)
# CMake takes nvcc from CUDACXX and the targets from CUDAARCHS. cimatrix sets both.
project(saxpy LANGUAGES CXX CUDA)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
Python_add_library(_native MODULE WITH_SOABI src/native.cu)

# At run time, cudart comes from NVIDIA's wheel.
set_target_properties(_native PROPERTIES
  CUDA_RUNTIME_LIBRARY Shared
  INSTALL_RPATH "$ORIGIN/../nvidia/cuda_runtime/lib;$ORIGIN/../nvidia/cu13/lib")
install(TARGETS _native DESTINATION saxpy)
