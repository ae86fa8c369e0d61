# A folder is one target, made of the sources in it. A folder that uses what it does not list fails to link.

function(diorama_sources result folder)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# diorama_library(NAME FOLDER DEPENDENCIES...) defines diorama_NAME and diorama::NAME.
function(diorama_library name folder)
  diorama_sources(sources ${folder})
  if(sources)
    add_library(diorama_${name} STATIC ${sources})
    target_link_libraries(diorama_${name} PUBLIC ${ARGN})
  else()
    add_library(diorama_${name} INTERFACE)
    target_link_libraries(diorama_${name} INTERFACE ${ARGN})
  endif()
  add_library(diorama::${name} ALIAS diorama_${name})
endfunction()

# diorama_program(NAME FOLDER DEPENDENCIES...)
function(diorama_program name folder)
  diorama_sources(sources ${folder})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()
