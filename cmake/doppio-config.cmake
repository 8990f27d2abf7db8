include(${CMAKE_CURRENT_LIST_DIR}/doppio-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/doppio-fused.cmake)

# With HAVE_CUDA, Kaldi's own code calls the CUDA runtime. No other target needs the toolkit.
get_target_property(_doppio_architectures doppio::doppio DOPPIO_CUDA_ARCHITECTURES)
if(_doppio_architectures AND (DOPPIO_CUDA OR NOT DEFINED DOPPIO_CUDA))
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    set_target_properties(doppio::kaldi-matrix PROPERTIES
      INTERFACE_COMPILE_DEFINITIONS HAVE_CUDA=1
      INTERFACE_LINK_LIBRARIES "doppio::doppio;CUDA::cudart_static")
  endif()
endif()
