/// The canonical hash of a view, for comparing a replica with the server. docs/testkit.md specifies it.
///
///     auto hash = scene.read([](const Tree& tree) { return view_hash(tree); });
#pragma once

#include <diorama/tree.hpp>
#include <string>

namespace diorama {

/// 64 hexadecimal digits. It reads every node of the tree.
std::string view_hash(const Tree& tree);

}  // namespace diorama
