# Turns each program of src/kernels/ into the two files that the library embeds: its OpenCL source
# and its CUDA fatbin, which is empty without nvcc.
if(JETPEG_CUDA)
  find_program(JETPEG_NVCC nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()

set(cuda_major 0)
list(GET JETPEG_CUDA_ARCHITECTURES 0 oldest_capability)
if(JETPEG_CUDA AND JETPEG_NVCC)
  execute_process(COMMAND ${JETPEG_NVCC} --version OUTPUT_VARIABLE version)
  execute_process(COMMAND ${JETPEG_NVCC} --list-gpu-code OUTPUT_VARIABLE known_codes)
  string(REGEX MATCH "release ([0-9]+)" version "${version}")
  set(cuda_major ${CMAKE_MATCH_1})
  set(nvcc_flags -x cu -fatbin --threads 0
                 -gencode=arch=compute_${oldest_capability},code=compute_${oldest_capability})
  foreach(capability IN LISTS JETPEG_CUDA_ARCHITECTURES)
    if(known_codes MATCHES "sm_${capability}\n")
      list(APPEND nvcc_flags -gencode=arch=compute_${capability},code=sm_${capability})
    endif()
  endforeach()
  if(JETPEG_WERROR)
    list(APPEND nvcc_flags -Werror=all-warnings -Xptxas=--warn-on-spills,--warning-as-error)
  endif()
  message(STATUS "CUDA kernels: built with ${JETPEG_NVCC}")
else()
  message(STATUS "CUDA kernels: left out; NVIDIA's GPUs are reached through OpenCL")
endif()

file(GLOB programs CONFIGURE_DEPENDS kernels/*.cl)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cl kernels/*.h)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${stem}.opencl DEPENDS ${kernel_sources} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DINPUT=${program} -DOUTPUT=${stem}.opencl
            -P ${CMAKE_CURRENT_LIST_DIR}/inline_includes.cmake)
  if(cuda_major)
    add_custom_command(OUTPUT ${stem}.fatbin DEPFILE ${stem}.d VERBATIM
      COMMAND ${JETPEG_NVCC} ${nvcc_flags} -MD -MF ${stem}.d -o ${stem}.fatbin ${program})
  else()
    add_custom_command(OUTPUT ${stem}.fatbin VERBATIM
      COMMAND ${CMAKE_COMMAND} -E rm -f ${stem}.fatbin
      COMMAND ${CMAKE_COMMAND} -E touch ${stem}.fatbin)
  endif()
  list(APPEND embedded_files ${stem}.opencl ${stem}.fatbin)
endforeach()
