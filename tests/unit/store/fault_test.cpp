// Fails each operation of the store in turn, through a scene's whole life.
#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "protocol/support.hpp"
#include "server/history/operations.hpp"
#include "tests/support/wait.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server {
namespace {

/// Every part of a batch leaves a mark, so one that is there in part or twice shows.
std::string batch_number(int number) {
    return fmt::format(R"([{{"op": "ensure", "path": "/count"}}, {{"op": "create", "name": "n{}"}},
                           {{"op": "translate", "node": "count", "by": [1, 0, 0]}}])",
                       number);
}

/// How many batches the scene holds, once it is sure that they are the first so many, each whole and once.
int batches_in(const protocol::SceneState& state) {
    std::vector<std::string> names;
    int count = 0;
    state.for_each_child(protocol::root_slot, [&](protocol::Slot slot) {
        if (state.names[slot] != "count") return names.push_back(state.names[slot]);
        count = static_cast<int>(state.poses[slot].position.x);
    });
    std::vector<std::string> expected;
    for (int number = 1; number <= count; ++number) expected.push_back(fmt::format("n{}", number));
    CHECK_THAT(names, Catch::UnorderedEquals(expected));
    return count;
}

struct Trial {
    /// Counts operations from 1.
    int operation = 0;
    Fault fault = Fault::before;
    /// Every later operation fails too, with no effect, as if the process had died.
    bool fatal = false;
};

class Life {
public:
    explicit Life(const Trial& trial) : trial_{trial} {}

    /// Returns false if it ended before the operation that was to fail.
    bool run() {
        const bool lived = static_cast<bool>(live());
        if (!trial_.fatal) CHECK(lived);
        lab_.reset();
        rig_.restart();
        check();
        return operations_ >= trial_.operation;
    }

private:
    Status live() {
        DIORAMA_TRY(restart());
        DIORAMA_TRY(create(lab_scene_, nullptr));
        DIORAMA_TRY(open());
        DIORAMA_TRY(write_batch());
        DIORAMA_TRY(insist([&] { return rig_.history().name_version(lab_scene_, "first", Revision{1}); }));
        named_ = true;
        DIORAMA_TRY(write_batch());
        DIORAMA_TRY(checkpoint_and_prune());
        DIORAMA_TRY(write_batch());
        DIORAMA_TRY(fork());
        DIORAMA_TRY(restart());
        DIORAMA_TRY(open());
        DIORAMA_TRY(write_batch());
        deleting_ = true;
        DIORAMA_TRY(insist([&] { return rig_.journal->remove(fork_scene_.uid); }));
        deleted_ = true;
        return await([&] { return rig_.store->peek()->scenes().value().size() == 1; });
    }

    void check() {
        CHECK(verify(*rig_.store)->verdict());
        const auto scenes = rig_.journal->list().value();
        const auto has = [&](const std::string& name) {
            return std::ranges::any_of(scenes, [&](const auto& scene) { return scene.info.name == name; });
        };
        if (created_ > 0 || has("lab")) {
            const int stored = batches_in(reopened(lab_scene_));
            CHECK(stored >= durable_);
            CHECK(stored <= submitted_);
        }
        if (named_) CHECK(batches_in(rig_.history().rebuild(lab_scene_, "first").value()->state) == 1);
        if (deleted_) CHECK_FALSE(has("fork"));
        if (created_ == 2 && !deleting_) CHECK(has("fork"));
        if (has("fork")) CHECK(batches_in(reopened(fork_scene_)) == 1);
    }

    [[nodiscard]] protocol::SceneState reopened(const StoredScene& scene) const {
        return OpenScene::open(*rig_.journal, scene).value()->authority.scene().pin();
    }

    [[nodiscard]] bool dead() const { return trial_.fatal && operations_ >= trial_.operation; }

    Status await(const std::function<bool()>& condition) {
        REQUIRE(testing::wait_until([&] { return dead() || condition(); }));
        return dead() ? Status{Error{Errc::unavailable, "dead"}} : Status{};
    }

    /// Does what a user would: tries again after being told the cause.
    Status insist(const auto& attempt) {
        return await([&] {
            const auto outcome = attempt();
            if (!outcome) CHECK_THAT(outcome.error().message, Catch::Contains(std::string{FaultyStore::cause}));
            return static_cast<bool>(outcome);
        });
    }

    Status restart() {
        lab_.reset();
        const auto plan = [this](auto /*writes*/) {
            const int number = ++operations_;
            if (number == trial_.operation) return trial_.fault;
            return dead() ? Fault::before : Fault::none;
        };
        return insist([&] { return rig_.restart_with(plan); });
    }

    /// Each try has a uid of its own.
    Status create(StoredScene& scene, const Checkpoint* start) {
        DIORAMA_TRY(insist([&] {
            scene.uid = store::SceneUid{raw(scene.uid) + 1};
            return rig_.journal->create(scene, start);
        }));
        ++created_;
        return {};
    }

    Status open() {
        DIORAMA_TRY(insist([&]() -> Status {
            DIORAMA_LET(opened, OpenScene::open(*rig_.journal, lab_scene_));
            lab_ = std::move(opened);
            return {};
        }));
        return insist([&] { return lab_->settle(); });
    }

    Status write_batch() {
        lab_->submit(batch_number(++submitted_));
        return insist([&] {
            auto outcome = lab_->settle();
            if (outcome) durable_ = submitted_;
            return outcome;
        });
    }

    Status checkpoint_and_prune() {
        lab_->checkpoint();
        // The first batch has a name, and the second is dropped.
        return await([&] { return !rig_.store->peek()->part({lab_scene_.uid, store::Series::journal, 3}, 0); });
    }

    Status fork() {
        std::shared_ptr<const Checkpoint> start;
        DIORAMA_TRY(insist([&]() -> Status {
            DIORAMA_LET(past, rig_.history().rebuild(lab_scene_, "first"));
            start = past;
            return {};
        }));
        return create(fork_scene_, start.get());
    }

    Trial trial_;
    std::atomic<int> operations_ = 0;
    Rig rig_{{.retention = {.age = {}}}};
    StoredScene lab_scene_ = Rig::scene("lab");
    StoredScene fork_scene_ = Rig::scene("fork");
    std::unique_ptr<OpenScene> lab_;
    int submitted_ = 0;
    int durable_ = 0;
    int created_ = 0;
    bool named_ = false;
    bool deleting_ = false;
    bool deleted_ = false;
};

void fail_each_operation(Fault fault, bool fatal) {
    Trial trial{1, fault, fatal};
    for (;; ++trial.operation) {
        CAPTURE(trial.operation);
        if (!Life{trial}.run()) break;
    }
    CHECK(trial.operation > 50);
}

}  // namespace

TEST_CASE("each store operation in turn fails once with no effect") { fail_each_operation(Fault::before, false); }

TEST_CASE("each store operation in turn fails once after its effect") { fail_each_operation(Fault::after, false); }

TEST_CASE("the store dies before each operation in turn") { fail_each_operation(Fault::before, true); }

TEST_CASE("the store dies after each operation in turn and before it can report") {
    fail_each_operation(Fault::after, true);
}

}  // namespace diorama::server
