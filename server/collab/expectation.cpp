#include "server/collab/expectation.hpp"

#include "protocol/edit/checks.hpp"

namespace diorama::server {
namespace {

Error conflict_with(Obstacle obstacle, std::string_view what, Revision since) {
    const std::string author = obstacle.user.empty() ? "" : " by " + quote(obstacle.user);
    Error error = make_error(Errc::conflict, "{}{} at revision {}, after the expected {}", what, author,
                             raw(obstacle.revision), raw(since));
    error.obstacle = std::move(obstacle);
    return error;
}

Result<std::vector<Property>> expected_properties(const protocol::SceneState& state, Slot slot,
                                                  const op::Expect& expect) {
    std::vector<Property> properties;
    for (const std::string& name : expect.properties) {
        const auto property = parse_property(name);
        if (!property) return invalid_field("properties", fmt::format("has {}, which is no property", quote(name)));
        properties.push_back(*property);
    }
    if (!properties.empty()) return properties;
    properties = properties_of(state, slot);
    // For the keys and entities that have been removed.
    properties.insert(properties.end(), {{Aspect::metadata}, {Aspect::entities}});
    return properties;
}

/// A node's death is a conflict too, though a confined caller may not learn that the node ever was.
Error missing(Transaction& transaction, const Provenance& provenance, const op::Expect& expect, Error unresolved) {
    if (unresolved.code != Errc::not_found || !expect.node.id || transaction.confined()) return unresolved;
    Obstacle obstacle = provenance.obstacle_of_dead(*expect.node.id, *expect.unchanged_since);
    if (obstacle.revision == Revision{}) return unresolved;
    return conflict_with(std::move(obstacle), fmt::format("node {} was destroyed", raw(*expect.node.id)),
                         *expect.unchanged_since);
}

}  // namespace

Status check_expectation(Transaction& transaction, const Provenance& provenance, const op::Expect& expect) {
    DIORAMA_LET(since, protocol::required(expect.unchanged_since, "unchanged_since"));
    if (since >= transaction.editor.revision()) {
        return invalid_field("unchanged_since", "is a revision that the scene has not reached");
    }
    const auto slot = transaction.resolve(expect.node);
    if (!slot) return missing(transaction, provenance, expect, slot.error());
    DIORAMA_LET(properties, expected_properties(transaction.state(), *slot, expect));
    DIORAMA_TRY(transaction.spend(properties.size()));

    Property latest = properties.front();
    Writing writing;
    for (const Property& property : properties) {
        if (const Writing own = provenance.of(*slot, property); own.revision > writing.revision) {
            latest = property;
            writing = own;
        }
    }
    if (const Revision placed = transaction.editor.index().places[*slot];
        expect.properties.empty() && placed > writing.revision) {
        // Setting z_order puts a node last among its equals, even if the number stays.
        latest = parse_property("z_order").value_or(latest);
        writing = {placed, placed};
    }
    if (since >= std::max(writing.revision, provenance.loaded())) return {};

    const bool known = writing.exact && writing.revision > since;
    Obstacle obstacle = provenance.obstacle(*slot, latest, known ? writing.revision : Revision{});
    const std::string what = obstacle.property.empty()
                                 ? fmt::format("node {}", raw(obstacle.node))
                                 : fmt::format("{} of node {}", quote(obstacle.property), raw(obstacle.node));
    if (known) return conflict_with(std::move(obstacle), what + " was written", since);
    Error error =
        make_error(Errc::conflict, "the server no longer knows whether {} changed after revision {}; read it again",
                   what, raw(since));
    error.obstacle = std::move(obstacle);
    return error;
}

}  // namespace diorama::server
