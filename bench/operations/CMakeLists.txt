# jetpeg-bench-operations. NPP joins the comparison where it is found.
option(JETPEG_BENCH_NPP "Compare with NPP in the benchmark if it is found" ON)

add_executable(jetpeg-bench-operations ../base.c main.c workload.c
  pixels.c resizing.c warp.c)
target_include_directories(jetpeg-bench-operations PRIVATE ..)
target_link_libraries(jetpeg-bench-operations PRIVATE jetpeg_static m)

if(JETPEG_BENCH_NPP)
  find_package(CUDAToolkit QUIET)
  find_path(NPP_INCLUDE_DIR nppi.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(JETPEG_BENCH_NPP AND CUDAToolkit_FOUND AND NPP_INCLUDE_DIR)
  message(STATUS "Benchmark: with NPP (${NPP_INCLUDE_DIR})")
  foreach(part nppig nppitc nppicc nppidei nppc)
    find_library(NPP_${part}_LIBRARY ${part} HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
    target_link_libraries(jetpeg-bench-operations PRIVATE ${NPP_${part}_LIBRARY})
  endforeach()
  target_compile_definitions(jetpeg-bench-operations PRIVATE BENCH_NPP)
  target_include_directories(jetpeg-bench-operations SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
  target_link_libraries(jetpeg-bench-operations PRIVATE CUDA::cudart_static)
else()
  message(STATUS "Benchmark: without NPP")
endif()
