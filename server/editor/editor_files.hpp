// The files of the browser editor, which the build puts into the program.
#pragma once

#include <span>
#include <string_view>

namespace diorama::server {

struct EditorFile {
    std::string_view name;
    std::string_view bytes;
};

/// One is always "index.html". cmake/EmbedEditor.cmake writes the definition.
std::span<const EditorFile> editor_files();

}  // namespace diorama::server
