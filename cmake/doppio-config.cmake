include(${CMAKE_CURRENT_LIST_DIR}/doppio-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/doppio-fused.cmake)

# With HAVE_CUDA, Kaldi's own code calls the CUDA runtime. No other target needs the toolkit.
get_target_property(_doppio_architectures doppio::doppio DOPPIO_CUDA_ARCHITECTURES)
if(_doppio_architectures AND (DOPPIO_CUDA OR NOT DEFINED DOPPIO_CUDA))
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    target_compile_definitions(doppio::kaldi-matrix INTERFACE HAVE_CUDA=1)
    target_link_libraries(doppio::kaldi-matrix INTERFACE CUDA::cudart_static)
  endif()
endif()
