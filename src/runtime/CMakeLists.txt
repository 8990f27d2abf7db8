doppio_add_layer(runtime
  control-groups.cc interrupt.cc isa.cc operand-watch.cc recording.cc space.cc threads.cc
  comm/launcher.cc
  memory/block-cache.cc memory/bulk-copier.cc memory/growing-array.cc memory/memory.cc
  memory/free-memory.cc)

if(DOPPIO_HAVE_CUDA)
  target_sources(doppio-runtime PRIVATE
    cuda/context.cc cuda/empty-kernel.cu cuda/graph.cc cuda/library.cc cuda/memory.cc cuda/stream.cc
    cuda/trace.cc cuda/workspace.cc)
  target_include_directories(doppio-runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(cuda/library.cc PROPERTIES
    COMPILE_DEFINITIONS DOPPIO_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(doppio-runtime PRIVATE gpu-absent.cc)
endif()

if(DOPPIO_HAVE_CUDA AND DOPPIO_NCCL_INCLUDE_DIR)
  target_sources(doppio-runtime PRIVATE comm/nccl.cc)
  set_source_files_properties(comm/nccl.cc PROPERTIES
    INCLUDE_DIRECTORIES ${DOPPIO_NCCL_INCLUDE_DIR})
else()
  target_sources(doppio-runtime PRIVATE comm/nccl-absent.cc)
endif()

# The library loads this from its own folder, and only under a launcher.
if(MPI_CXX_FOUND)
  add_library(doppio-mpi MODULE comm/mpi-transport.cc)
  target_link_libraries(doppio-mpi PRIVATE doppio-private doppio-warnings MPI::MPI_CXX)
  add_dependencies(doppio doppio-mpi)
endif()
