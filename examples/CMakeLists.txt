add_executable(example_decode decode.c)
target_link_libraries(example_decode PRIVATE jetpeg)

add_executable(make_samples make_samples.c)
target_link_libraries(make_samples PRIVATE JPEG::JPEG m)

# Programs written for NVIDIA's libraries, linked with ours. They call CUDA's runtime themselves.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static)
  foreach(example nvjpeg/decode nvjpeg/transcode npp/geometry npp/threshold)
    cmake_path(GET example PARENT_PATH part)
    string(REPLACE / _ name ${example})
    add_library(${name} OBJECT ${example}.c)
    target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${name} PUBLIC jetpeg_${part})
    add_executable(example_${name})
    target_link_libraries(example_${name} PRIVATE ${name} CUDA::cudart_static)
  endforeach()
endif()
