find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "The package needs Python's headers: install python3-dev")
elseif(NOT Python_FOUND)
  message(STATUS "Python package: left out; it needs Python 3.11 or later, with its headers")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/jetpeg)
file(MAKE_DIRECTORY ${package})

# Pillow, OpenCV and torchvision bring libjpegs of other versions under the same name, and the first
# that a process loads stands in for all. So the extension has a copy with a name of its own.
find_program(PATCHELF patchelf REQUIRED)
set(own_libjpeg ${package}/libjpeg-jetpeg.so)
add_custom_command(OUTPUT ${own_libjpeg} DEPENDS ${JPEG_LIBRARY} VERBATIM
  COMMAND ${PATCHELF} --set-soname libjpeg-jetpeg.so --output ${own_libjpeg} ${JPEG_LIBRARY})
add_custom_target(jetpeg_python_libjpeg DEPENDS ${own_libjpeg})

Python_add_library(jetpeg_python MODULE native/array.c native/codec.c native/cuda.c
  native/dlpack.c native/log.c native/mailbox.c native/module.c native/operations.c
  native/request.c native/sources.c native/splitter.c native/strangers.c native/thumbnail.c
  ${cuda_binding})
if(Python_SOABI MATCHES "^cpython-[0-9]+t") # free-threaded, which has no stable ABI
  set(suffix .${Python_SOABI}.so)
else()
  set(suffix .abi3.so)
  target_compile_definitions(jetpeg_python PRIVATE Py_LIMITED_API=0x030b0000)
endif()
target_include_directories(jetpeg_python PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/src)
# The archive's file, because its target would bring the original libjpeg along.
target_link_libraries(jetpeg_python PRIVATE $<TARGET_FILE:jetpeg_static> ${own_libjpeg}
  ${codec_libraries} Threads::Threads ${CMAKE_DL_LIBS} m)
add_dependencies(jetpeg_python jetpeg_static jetpeg_python_libjpeg)
# Another copy of jetpeg in the process must not be mixed with this one.
target_link_options(jetpeg_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(jetpeg_python PROPERTIES OUTPUT_NAME _native SUFFIX ${suffix}
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)

if(SKBUILD)
  # A wheel holds no links, so the library's file has the name that programs ask for.
  set_target_properties(jetpeg PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}
                                          INSTALL_RPATH ${libjpeg_folder})
  set_target_properties(jetpeg_cli PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS jetpeg_python jetpeg_cli DESTINATION jetpeg COMPONENT python)
  install(TARGETS jetpeg LIBRARY DESTINATION jetpeg COMPONENT python NAMELINK_SKIP)
  install(TARGETS ${run_libraries} DESTINATION jetpeg/jetpeg-run COMPONENT python)
  install(FILES ${own_libjpeg} DESTINATION jetpeg COMPONENT python)
  if(JETPEG_BUNDLED_LICENSES)
    install(DIRECTORY ${JETPEG_BUNDLED_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses
            COMPONENT python)
  endif()
else()
  # Links make the build folder's python/ importable, with no step after an edit.
  file(GLOB modules CONFIGURE_DEPENDS jetpeg/*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
