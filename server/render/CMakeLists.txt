# What to draw needs no GL. diorama::render adds either the drawing, or the reason that there is none.
diorama_library(drawing . diorama::spatial diorama::delta diorama::particles)

find_path(DIORAMA_EGL_INCLUDE_DIR EGL/eglext.h)
find_path(DIORAMA_GL_INCLUDE_DIR GL/glcorearb.h)
if(DIORAMA_EGL_INCLUDE_DIR AND DIORAMA_GL_INCLUDE_DIR)
  set(headers_found ON)
endif()
option(DIORAMA_EGL "Build the renderer, which needs the EGL and GL headers" ${headers_found})
if(NOT DIORAMA_EGL)
  diorama_library(render absent diorama::drawing)
  return()
endif()
if(NOT headers_found)
  message(FATAL_ERROR "DIORAMA_EGL needs EGL/eglext.h and GL/glcorearb.h. Install libegl-dev and libgl-dev.")
endif()

# libEGL is loaded at run time, so that the daemon starts without it.
diorama_library(render gl diorama::drawing ${CMAKE_DL_LIBS})
target_include_directories(diorama_render SYSTEM PRIVATE "${DIORAMA_EGL_INCLUDE_DIR}" "${DIORAMA_GL_INCLUDE_DIR}")
target_include_directories(diorama_render PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB shaders CONFIGURE_DEPENDS shaders/*.glsl "${PROJECT_SOURCE_DIR}/protocol/shading/*.glsl")
set(embedder "${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake")
foreach(shader IN LISTS shaders)
  cmake_path(GET shader FILENAME name)
  add_custom_command(OUTPUT shaders/${name}.inc DEPENDS "${shader}" "${embedder}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${shader}" -DOUTPUT=shaders/${name}.inc -P "${embedder}")
  list(APPEND embedded_shaders shaders/${name}.inc)
endforeach()
add_custom_target(diorama_shaders DEPENDS ${embedded_shaders})
add_dependencies(diorama_render diorama_shaders)
