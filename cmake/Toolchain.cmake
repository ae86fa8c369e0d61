# Compiler and linker settings for the project's own targets.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Only with CI's compiler: a newer one's new warning must not stop someone who just wants to run the server.
if(DIORAMA_WERROR AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Werror)
endif()
# Fused multiply-adds would make world values differ between processors.
add_compile_options(-ffp-contract=off)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 drops the rounding from a vectorised conversion of doubles to floats and back.
  add_compile_options(-fno-tree-slp-vectorize)
  # In a unity build it takes each source for a header, and objects to the anonymous namespaces in it.
  add_compile_options(-Wno-subobject-linkage)
else()
  # The std::stable_sort of GCC 12's library calls a deprecated function of its own.
  add_compile_options(-Wno-deprecated-declarations)
endif()

if(DIORAMA_SANITIZE)
  add_compile_options(-fsanitize=${DIORAMA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DIORAMA_SANITIZE})
  add_compile_definitions(DIORAMA_SANITIZED)
  # This check opens a pipe, so it reports sound objects in the test that runs out of descriptors.
  add_compile_options(-fno-sanitize=vptr)
  if(DIORAMA_SANITIZE MATCHES thread)
    add_compile_options(-Wno-tsan) # Asio uses fences.
  endif()
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # As the presets do, and in a fraction of the time. The choice of tools is the other project's.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  return()
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(DIORAMA_CCACHE ccache)
if(DIORAMA_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${DIORAMA_CCACHE}")
endif()

find_program(DIORAMA_MOLD mold)
if(DIORAMA_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
