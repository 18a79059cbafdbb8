find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "The package needs Python's headers: install python3-dev")
elseif(NOT Python_FOUND)
  message(STATUS "Python package: left out; it needs Python 3.11 or later, with its headers")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/jetpeg)
Python_add_library(jetpeg_python MODULE native/array.c native/codec.c native/dlpack.c
  native/module.c native/operations.c native/sources.c)
target_compile_definitions(jetpeg_python PRIVATE Py_LIMITED_API=0x030b0000)
target_link_libraries(jetpeg_python PRIVATE jetpeg_static)
# Another copy of jetpeg in the process must not be mixed with this one.
target_link_options(jetpeg_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(jetpeg_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  set_target_properties(jetpeg_python jetpeg_cli PROPERTIES INSTALL_RPATH ${libjpeg_folder})
  install(TARGETS jetpeg_python jetpeg_cli DESTINATION jetpeg COMPONENT python)
  if(JETPEG_BUNDLED_LICENSES)
    install(FILES ${JETPEG_BUNDLED_LICENSES}/LICENSE.md ${JETPEG_BUNDLED_LICENSES}/README.ijg
            DESTINATION ${SKBUILD_METADATA_DIR}/licenses/libjpeg-turbo COMPONENT python)
  endif()
else()
  # Links make the build folder's python/ importable, with no step after an edit.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS jetpeg/*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
