#include "protocol/model/path.hpp"

#include "protocol/support.hpp"

namespace diorama::protocol {

Result<std::vector<std::string>> split_path(std::string_view path) {
    if (!path.starts_with('/')) return invalid(fmt::format("the path {} must start with \"/\"", quote(path)));
    std::vector<std::string> names;
    for (std::size_t at = 0; at < path.size(); ++at) {
        if (path[at] == '/') {
            names.emplace_back();
            continue;
        }
        const bool escapes = path[at] == '\\' && at + 1 < path.size() && (path[at + 1] == '/' || path[at + 1] == '\\');
        names.back() += path[escapes ? ++at : at];
    }
    if (names.back().empty()) names.pop_back();
    if (std::ranges::find(names, "") != names.end()) {
        return invalid(fmt::format("the path {} has an empty name", quote(path)));
    }
    return names;
}

std::string path_of(const SceneState& state, Slot slot) {
    if (slot == root_slot) return "/";
    std::vector<Slot> chain;
    for (; slot != root_slot; slot = state.parents[slot]) chain.push_back(slot);
    std::string path;
    for (; !chain.empty(); chain.pop_back()) {
        path += '/';
        for (const char letter : state.names[chain.back()]) {
            if (letter == '/' || letter == '\\') path += '\\';
            path += letter;
        }
    }
    return path;
}

}  // namespace diorama::protocol
