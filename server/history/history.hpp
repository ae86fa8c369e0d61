// The past of stored scenes: who changed what, the scene at a revision, and named versions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/owner/storage.hpp"

namespace diorama::server {

class Journal;

/// A revision, or the name of a version.
using RevisionRef = std::variant<Revision, std::string>;

struct HistoryEntry {
    /// At most this many ids are listed.
    static constexpr std::size_t nodes_max = 32;

    Revision revision{};
    std::int64_t time_us = 0;
    std::string author{};
    RecordKind kind = RecordKind::batch;
    std::string summary{};
    /// How many nodes it created, changed or destroyed, and the first of them.
    std::size_t node_count = 0;
    std::vector<NodeId> nodes{};
    /// What it changed of nodes that it did not create: "position", "visible", "metadata".
    std::vector<std::string> fields{};
};

struct HistoryPage {
    /// The newest first.
    std::vector<HistoryEntry> entries{};
    bool more = false;
};

struct Version {
    std::string name{};
    Revision revision{};
    /// When the revision was made.
    std::int64_t time_us = 0;
};

/// Any thread may call it. Each call waits for the disk, sees only what is durable, and needs no loaded scene.
///
///     History history{*journal};
///     auto past = history.rebuild(scene, "before-lunch");
class History {
public:
    static constexpr std::size_t version_name_bytes = 256;
    static constexpr std::size_t versions_max = 10'000;

    explicit History(Journal& journal) : journal_{journal} {}

    /// The changes below revision `before`. A page of large ones may end before `limit`.
    [[nodiscard]] Result<HistoryPage> list(const StoredScene& scene, std::optional<Revision> before,
                                           std::size_t limit) const;

    /// The scene at a revision, with current world values, and with no retry table. For a revision that cannot be
    /// rebuilt exactly it fails with `not_found`, and names the nearest that can.
    [[nodiscard]] Result<std::shared_ptr<const Checkpoint>> rebuild(const StoredScene& scene,
                                                                    const RevisionRef& revision) const;

    /// The oldest first.
    [[nodiscard]] Result<std::vector<Version>> versions(const StoredScene& scene) const;
    /// Keeps a revision for as long as it has a name. Fails with `conflict` if the name stands for another revision.
    Result<Version> name_version(const StoredScene& scene, const std::string& name, const RevisionRef& revision);
    Status delete_version(const StoredScene& scene, const std::string& name);

private:
    Journal& journal_;
};

}  // namespace diorama::server
