// Exactly once: holds what became of each batch against what its sender was told.
#pragma once

#include "tests/simulation/chronicle.hpp"
#include "tests/simulation/disk.hpp"

namespace diorama::simulation {

struct BatchId {
    std::string user;
    std::uint64_t sequence = 0;

    auto operator<=>(const BatchId&) const = default;
};

/// How a batch reached the scene.
struct Passage {
    ConnectionId connection{};
    bool transient = false;
};

class Ledger {
public:
    Ledger(World& world, const Chronicle& chronicle, const Disk& disk)
        : world_{world}, chronicle_{chronicle}, disk_{disk} {}

    /// `answers` is how many times its sender must be called back.
    void on_submitted(const BatchId& id, Batch batch, unsigned answers);
    /// As it was submitted. Null if it never was.
    [[nodiscard]] const Batch* find(const BatchId& id) const;

    void on_applied(const BatchId& id, const Passage& passage, const Receipt& receipt, const Version& version);
    void on_told_applied(const BatchId& id, const Result<Receipt>& answer);
    /// `gave_up` is whether the client has closed, after which it cannot know.
    void on_told_durable(const BatchId& id, const Result<Receipt>& answer, bool gave_up);
    /// Someone has been told that the revision is durable.
    void promise(Revision revision);

    /// Once every client has closed.
    void audit();

private:
    struct Entry {
        Batch batch;
        unsigned answers_due = 0;
        /// One for each time that it was applied, and the revision that the last of those made.
        std::vector<Receipt> receipts{};
        const Version* version = nullptr;
        Passage passage{};
        bool told_refused = false;

        [[nodiscard]] bool in_the_scene() const { return version != nullptr && !version->lost; }
    };

    Entry& answer_to(const BatchId& id);
    void fail(const BatchId& id, std::string_view problem);

    World& world_;
    const Chronicle& chronicle_;
    const Disk& disk_;
    std::map<BatchId, Entry> entries_;
    std::map<NodeId, const Entry*> makers_;
};

}  // namespace diorama::simulation
