include(${PROJECT_SOURCE_DIR}/cmake/kernels.cmake)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/base/(cores|system)\\.c$")
endif()
add_library(jetpeg_objects OBJECT ${sources} ${embedded_files})
set_target_properties(jetpeg_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
# The kernels are embedded by the assembler, and the static library's names are hidden by objcopy.
target_compile_options(jetpeg_objects PRIVATE -fno-lto)
target_include_directories(jetpeg_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(jetpeg_objects SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
string(REGEX MATCH "\\.so" shared_libjpeg ${JPEG_LIBRARY})
target_compile_definitions(jetpeg_objects PRIVATE JETPEG_CUDA_MAJOR=${cuda_major}
  JETPEG_OLDEST_CAPABILITY=${oldest_capability} JETPEG_SHARED_LIBJPEG=$<BOOL:${shared_libjpeg}>)
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h PATHS ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES include)
set_source_files_properties(base/trace.c PROPERTIES
  COMPILE_DEFINITIONS JETPEG_NVTX=$<BOOL:${NVTX_INCLUDE_DIR}>
  COMPILE_OPTIONS $<$<BOOL:${NVTX_INCLUDE_DIR}>:-isystem${NVTX_INCLUDE_DIR}>)

# The other codecs' libraries, and Little CMS.
# libheif is opened on first use, so only its header is looked for.
find_package(PNG REQUIRED)
find_path(WEBP_INCLUDE_DIR webp/demux.h REQUIRED)
set(codec_libraries ${PNG_LIBRARIES})
find_path(LCMS_INCLUDE_DIR lcms2.h REQUIRED)
foreach(name webpmux webpdemux webp lcms2)
  find_library(LIBRARY_${name} NAMES ${name} lib${name} REQUIRED)
  list(APPEND codec_libraries ${LIBRARY_${name}})
endforeach()
set(codec_libraries ${codec_libraries} PARENT_SCOPE)
find_path(HEIF_INCLUDE_DIR libheif/heif.h)
target_include_directories(jetpeg_objects SYSTEM PRIVATE ${PNG_INCLUDE_DIRS} ${WEBP_INCLUDE_DIR}
  ${LCMS_INCLUDE_DIR})
set_source_files_properties(codecs/heif.c PROPERTIES
  COMPILE_DEFINITIONS JETPEG_HEIF=$<BOOL:${HEIF_INCLUDE_DIR}>
  COMPILE_OPTIONS $<$<BOOL:${HEIF_INCLUDE_DIR}>:-idirafter${HEIF_INCLUDE_DIR}>)

set(dependencies JPEG::JPEG ${codec_libraries} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(jetpeg_objects PUBLIC ${dependencies})
set_source_files_properties(device/kernels.c PROPERTIES
  OBJECT_DEPENDS "${embedded_files}" COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
# A fused multiply-add would round some weights and levels differently from Pillow's.
set_source_files_properties(cpu/passes.c operations/axis.c operations/pass_plan.c
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# The library keeps its internal names to itself, so clients that call the driver compile these.
set(cuda_binding ${CMAKE_CURRENT_SOURCE_DIR}/device/cuda_driver.c
                 ${CMAKE_CURRENT_SOURCE_DIR}/base/system.c PARENT_SCOPE)

add_library(jetpeg SHARED $<TARGET_OBJECTS:jetpeg_objects>)
set_target_properties(jetpeg PROPERTIES VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR})

target_include_directories(jetpeg PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(jetpeg PRIVATE ${dependencies})
add_library(jetpeg::jetpeg ALIAS jetpeg)
if(WIN32)
  return()
endif()

# The static library is one object whose internal names are local, so none can clash with a program's.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/jetpeg.o)
add_custom_command(OUTPUT ${merged} DEPENDS jetpeg_objects $<TARGET_OBJECTS:jetpeg_objects>
  COMMAND ${CMAKE_LINKER} -r -o ${merged} $<TARGET_OBJECTS:jetpeg_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(jetpeg_static STATIC ${merged})
set_target_properties(jetpeg_static PROPERTIES OUTPUT_NAME jetpeg LINKER_LANGUAGE C)
target_include_directories(jetpeg_static PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(jetpeg_static PRIVATE ${dependencies})
add_library(jetpeg::jetpeg_static ALIAS jetpeg_static)
