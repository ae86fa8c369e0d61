// A journal on a real store, and scenes that are driven by hand.
#pragma once

#include <condition_variable>

#include "server/history/history.hpp"
#include "server/journal/journal.hpp"
#include "server/owner/authority.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/unit/store/faulty_store.hpp"

namespace diorama::server {

/// All that GET nodes would show, but for the revision.
std::string nodes_of(const protocol::SceneState& state);

/// Does for an Authority what a scene's thread does.
class OpenScene {
public:
    /// It does not wait for the first reservation to be durable.
    static Result<std::unique_ptr<OpenScene>> open(Journal& journal, const StoredScene& scene);

    /// Applies a batch in JSON, and hands its record to the journal.
    Revision submit(std::string_view commands, const BatchOrigin& origin = {.author = "ann"});
    /// The same, and waits until it is durable.
    Revision apply(std::string_view commands, const BatchOrigin& origin = {.author = "ann"});
    /// Hands the journal the records so far, and a checkpoint if it wants one.
    void hand_over();
    void checkpoint();
    /// Waits until all is durable, or the journal reports a failure.
    Status settle();
    /// Waits until all is durable, through any failures.
    void outlast_failures();

    [[nodiscard]] JournalStatus status() const;
    [[nodiscard]] bool told_to_wait() const { return told_to_wait_; }
    [[nodiscard]] std::string nodes() { return nodes_of(authority.scene().pin()); }

    Authority authority;

private:
    void append();

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    JournalStatus status_;
    bool told_to_wait_ = false;
    /// Last, so that its reports stop before the rest is gone.
    std::unique_ptr<SceneJournal> journal_;
};

struct Rig {
    explicit Rig(JournalOptions options = {});
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    /// Ends the journal, opens the store anew, and starts another. No scene may be open.
    void restart();
    Status restart_with(FaultyStore::Plan plan);

    /// Its uid follows from its name.
    static StoredScene scene(const std::string& name);
    [[nodiscard]] std::unique_ptr<OpenScene> create(const std::string& name) const;
    [[nodiscard]] std::unique_ptr<OpenScene> open(const std::string& name) const;
    [[nodiscard]] Error open_error(const std::string& name) const;
    [[nodiscard]] History history() const { return History{*journal}; }

    /// Has the scene write a checkpoint, and waits for it.
    void checkpoint(OpenScene& open) const;
    [[nodiscard]] std::vector<store::Entry> entries(const std::string& name, store::Series series) const;
    /// Runs SQL on the store's file, behind the journal's back.
    void tamper(const std::string& sql) const;
    [[nodiscard]] std::filesystem::path file() const;

    testing::TempDir folder;
    JournalOptions options;
    Metrics metrics;
    std::shared_ptr<FaultyStore> store;
    std::unique_ptr<Journal> journal;
};

}  // namespace diorama::server
