# A project of a user's that holds jetpeg's source, built by check_builds.sh.
cmake_minimum_required(VERSION 3.21)
project(jetpeg_parent LANGUAGES C)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_subdirectory(../../.. jetpeg)
if(CMAKE_BUILD_TYPE OR DEFINED BUILD_TESTING OR TARGET make_samples)
  message(FATAL_ERROR "jetpeg brought settings or targets of its own development")
endif()

foreach(library jetpeg jetpeg_static)
  add_executable(with_${library} ../../../examples/decode.c)
  target_link_libraries(with_${library} PRIVATE jetpeg::${library})
endforeach()
