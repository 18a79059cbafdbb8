# Turns each program of src/kernels/ into the two files that the library embeds: its OpenCL source
# and its CUDA fatbin, which is empty without nvcc.
if(JETPEG_CUDA)
  find_program(JETPEG_NVCC NAMES $ENV{CUDACXX} nvcc PATHS ENV CUDA_HOME /usr/local/cuda
               PATH_SUFFIXES bin)
endif()

# Those of JETPEG_CUDA_ARCHITECTURES that nvcc knows, oldest first. Where `native` finds no GPU that
# it knows, the H100 stands in, for which the kernels are tuned.
function(choose_capabilities result)
  set(wanted ${JETPEG_CUDA_ARCHITECTURES})
  if(wanted STREQUAL "native")
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE wanted ERROR_QUIET)
    string(REPLACE "." "" wanted "${wanted}")
    string(REPLACE "\n" ";" wanted "${wanted}")
  endif()
  execute_process(COMMAND ${JETPEG_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  foreach(capability IN LISTS known)
    if(capability IN_LIST wanted AND capability GREATER_EQUAL 70)
      list(APPEND chosen ${capability})
    endif()
  endforeach()
  if(NOT chosen AND NOT JETPEG_CUDA_ARCHITECTURES STREQUAL "native")
    message(FATAL_ERROR "${JETPEG_NVCC} can build the kernels for none of ${wanted}")
  elseif(NOT chosen)
    set(chosen 90)
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

set(cuda_major 0)
set(oldest_capability 0)
if(JETPEG_CUDA AND JETPEG_NVCC)
  execute_process(COMMAND ${JETPEG_NVCC} --version OUTPUT_VARIABLE version)
  string(REGEX MATCH "release ([0-9]+)" version "${version}")
  set(cuda_major ${CMAKE_MATCH_1})
  choose_capabilities(capabilities)
  list(GET capabilities 0 oldest_capability)
  set(nvcc_flags -x cu -fatbin --threads 0 -Wno-deprecated-gpu-targets
                 -gencode=arch=compute_${oldest_capability},code=compute_${oldest_capability})
  foreach(capability IN LISTS capabilities)
    list(APPEND nvcc_flags -gencode=arch=compute_${capability},code=sm_${capability})
  endforeach()
  if(JETPEG_WERROR)
    list(APPEND nvcc_flags -Werror=all-warnings -Xptxas=--warn-on-spills,--warning-as-error)
  endif()
  message(STATUS "CUDA kernels: built for ${capabilities} with ${JETPEG_NVCC}")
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
