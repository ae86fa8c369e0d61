// Runs the model beside the server, revision by revision, and writes the chronicle.
#pragma once

#include "tests/simulation/interpreter.hpp"
#include "tests/simulation/ledger.hpp"

namespace diorama::simulation {

class Witness {
public:
    Witness(World& world, Chronicle& chronicle, Ledger& ledger)
        : world_{world}, chronicle_{chronicle}, ledger_{ledger} {}

    [[nodiscard]] Revision head_revision() const { return chronicle_.head().revision; }
    /// The daemon has ended without saving everything.
    void allow_loss() { may_have_lost_ = true; }
    /// The scene has been read from the store.
    void on_recovered(server::Authority& scene);
    /// The next revision brings back that one. Null takes that back.
    void expect_restore(const Version* past) { restoring_ = past; }

    // As in server::Auditor.
    void on_start(server::Authority& scene);
    void on_answer(server::Authority& scene, const server::BatchOrigin& origin, const Result<Receipt>& answer);
    void on_revision(server::Authority& scene);

    /// Checks a scene that was rebuilt from history, and returns what it should be. Null if it is not.
    const Version* check_rebuilt(server::Authority& scene);

private:
    struct Accepted {
        BatchId id;
        Passage passage;
        Receipt receipt;
        Forecast forecast;
        /// It is neither transient nor part of a gesture, and ties no node, not even one that it then destroys.
        bool whole_step = false;
    };

    void check_refusal(const BatchId& id, const Batch& batch, const Forecast& forecast, const Error& error);
    void follow_batch(server::Authority& scene, Accepted& accepted, Version& next);
    void follow_undo(server::Authority& scene, Accepted& accepted, Version& next);
    void follow_restore(Version& next) const;
    void follow_the_servers_own(server::Authority& scene, Version& next);
    bool matches(const Model& model, server::Authority& scene, std::string_view when);
    /// For a scene that has come back from the store.
    bool is_again(const Version& version, server::Authority& scene, std::string_view when);
    void record(server::Authority& scene, Version next);

    World& world_;
    Chronicle& chronicle_;
    Ledger& ledger_;
    bool may_have_lost_ = false;
    std::optional<Accepted> accepted_;
    const Version* restoring_ = nullptr;
    /// Undo and restore bring tied nodes back, and the server then destroys them again.
    std::set<NodeId> ever_tied_;
};

}  // namespace diorama::simulation
