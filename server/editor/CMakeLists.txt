# The browser editor: esbuild bundles client/web/editor, and the files go into the program.
if(DIORAMA_EDITOR)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/bundle")
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${DIORAMA_WEB_DIR}/src/*" "${DIORAMA_WEB_DIR}/editor/*")
  list(FILTER inputs EXCLUDE REGEX "/client/web/(src/generated|editor/test)/")
  list(APPEND inputs diorama_web "${DIORAMA_WEB_READY}")
  set(bundle COMMAND "${DIORAMA_NODE}" "${DIORAMA_WEB_DIR}/editor/build.js" "${folder}")
else()
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/absent")
  set(inputs "${folder}/index.html")
endif()

set(embedder "${PROJECT_SOURCE_DIR}/cmake/EmbedEditor.cmake")
set(files "${CMAKE_CURRENT_BINARY_DIR}/editor_files.cpp")
add_custom_command(OUTPUT "${files}" DEPENDS ${inputs} "${embedder}" VERBATIM COMMENT "Bundling the editor"
  ${bundle} COMMAND "${CMAKE_COMMAND}" "-DINPUT=${folder}" "-DOUTPUT=${files}" -P "${embedder}")

# A library of its own, so that a change to the editor compiles nothing else.
add_library(diorama_editor_files STATIC "${files}")
target_link_libraries(diorama_editor_files PRIVATE diorama_server_headers)
set_target_properties(diorama_editor_files PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

diorama_library(editor . diorama::http diorama_editor_files)
