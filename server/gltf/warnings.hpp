// What an import or an export left out or changed.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace diorama::server::gltf {

class Warnings {
public:
    static constexpr std::size_t most = 100;

    /// Each is kept once, so one about a million nodes is one line.
    void add(std::string_view warning) {
        if (lines_.size() > most || std::ranges::find(lines_, warning) != lines_.end()) return;
        lines_.emplace_back(lines_.size() < most ? warning : "there are more warnings");
    }

    std::vector<std::string> take() { return std::move(lines_); }

private:
    std::vector<std::string> lines_;
};

}  // namespace diorama::server::gltf
