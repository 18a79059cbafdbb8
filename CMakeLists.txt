cmake_minimum_required(VERSION 3.21)
project(jetpeg VERSION 0.1.0 LANGUAGES C DESCRIPTION "Batches of JPEG images on GPUs")

option(JETPEG_CUDA "Build the CUDA kernels if nvcc is found" ON)
option(JETPEG_WERROR "Treat warnings and register spills as errors" OFF)
option(JETPEG_FUZZ "Link the libFuzzer targets, which need clang" OFF)
option(BUILD_TESTING "Build the C tests, which need cmocka" ON)
set(JETPEG_CUDA_ARCHITECTURES "75;80;86;89;90;100;120" CACHE STRING
    "Compute capabilities to build machine code for; the first also gives the PTX")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${JETPEG_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
find_package(JPEG REQUIRED)

enable_testing()
add_subdirectory(src)
include(cmake/install.cmake)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(bench)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
