# The TypeScript client. Its packages and generated code lie in this folder, where Node looks for them, and git
# ignores them. What is built from them depends on the target diorama_web and the file DIORAMA_WEB_READY.
find_program(DIORAMA_NODE NAMES node nodejs REQUIRED)
set(DIORAMA_WEB_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(DIORAMA_WEB_READY "${PROJECT_BINARY_DIR}/generated/web-ready")

# A sanitizer has nothing to find in Node.
if(DIORAMA_TESTS AND NOT DIORAMA_SANITIZE)
  set(DIORAMA_WEB_TESTS ON)
  set(web_packages --all)
  set(web_by_default ALL)
endif()

# The step runs in every build, since another build folder or `git clean` may have changed the files that they share.
# It takes a moment, and touches the stamp only when there is news.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated")
add_custom_target(diorama_web ${web_by_default}
  COMMAND "${DIORAMA_NODE}" tools/install.js ${web_packages}
  COMMAND "${CMAKE_COMMAND}" -E env "FLATC=$<TARGET_FILE:flatbuffers::flatc>" "${DIORAMA_NODE}" tools/generate.js
  COMMAND "${CMAKE_COMMAND}" -E sha256sum package-lock.json src/generated/layouts.ts src/generated/light.ts
    > "${DIORAMA_WEB_READY}.new"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${DIORAMA_WEB_READY}.new" "${DIORAMA_WEB_READY}"
  BYPRODUCTS "${DIORAMA_WEB_READY}"
  WORKING_DIRECTORY "${DIORAMA_WEB_DIR}"
  COMMENT "Preparing the TypeScript client")

# diorama_web_tests(PREFIX GLOB) makes a test of each file that matches. tests/CMakeLists.txt calls it.
function(diorama_web_tests prefix pattern)
  if(NOT DIORAMA_WEB_TESTS)
    return()
  endif()
  file(GLOB files CONFIGURE_DEPENDS "${DIORAMA_WEB_DIR}/${pattern}")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    diorama_client_test(web ${prefix} ${name} "${DIORAMA_NODE}" "${DIORAMA_WEB_DIR}/tools/test.js" "${file}")
  endforeach()
endfunction()
