add_library(nvjpeg_client STATIC nvjpeg_client.c)
target_include_directories(nvjpeg_client PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/compat)
target_link_libraries(nvjpeg_client PUBLIC test_support jetpeg_nvjpeg jetpeg)
foreach(name decoding encoding statuses)
  add_suite(nvjpeg_${name} "nvjpeg_client;jetpeg")
endforeach()

find_package(CUDAToolkit QUIET)
find_path(NPP_INCLUDE_DIR nppi_linear_transforms.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_path(NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
string(JOIN "\n" folders ${NPP_INCLUDE_DIR} ${NPP_INCLUDE_DIR}/../lib ${NVJPEG_INCLUDE_DIR}
                         ${CUDAToolkit_INCLUDE_DIRS})
file(WRITE ${PROJECT_BINARY_DIR}/nvidia_folders.txt "${folders}\n")

# The examples once more, for test_examples.py to run on machines without a GPU.
if(TARGET nvjpeg_decode)
  add_library(host_cudart OBJECT host_cudart.c)
  target_include_directories(host_cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  foreach(name nvjpeg_decode nvjpeg_transcode npp_geometry npp_threshold)
    add_executable(host_${name})
    target_link_libraries(host_${name} PRIVATE ${name} host_cudart)
  endforeach()
endif()
