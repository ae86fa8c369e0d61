// Keeps a subscriber's view inside what its rights reach.
#pragma once

#include "protocol/messages.hpp"
#include "server/editing.hpp"
#include "server/rights.hpp"
#include "server/stream/view.hpp"

namespace diorama::server {

/// The view that a request asks for. One that is being resumed may have roots that have died since.
Result<View> resolve_view(protocol::Scene& scene, const protocol::Subscribe& request, const Rights& rights);

/// False if a delta from that revision could speak of what lay outside then, or the view had to be narrowed.
bool may_resume(Editor& editor, const protocol::Subscribe& request, const Rights& rights);

/// The view without the roots that have been moved outside, if any has.
std::optional<View> narrowed(protocol::Scene& scene, const View& view, const Rights& rights);

}  // namespace diorama::server
