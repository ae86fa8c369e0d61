// Members, leases, claims and the fence.
#include <atomic>
#include <catch2/catch.hpp>
#include <future>

#include "server/journal/record_codec.hpp"
#include "server/postgres/connection.hpp"
#include "tests/unit/postgres/cluster.hpp"
#include "tests/unit/store/rig.hpp"

namespace diorama::server::store::samples {

TEST_CASE_METHOD(Cluster, "a census lists the members whose leases last as they last described themselves") {
    const auto member = join();
    const auto brief = join();
    const Member self{"https://b:1", MemberRole::render, 7, "1.2.3"};
    member->renew(self, long_lease).value();
    brief->set_draining(member->self(), true).value();
    brief->join({}, std::chrono::milliseconds{30}).value();
    REQUIRE(testing::wait_until([&] { return member->census()->members.size() == 1; }));

    const auto listed = member->census()->members.at(0);
    CHECK(std::tuple{listed.id, listed.url, listed.role, listed.load, listed.version, listed.draining} ==
          std::tuple{member->self(), self.url, self.role, self.load, self.version, true});
    CHECK(listed.lease_left > long_lease / 2);
    CHECK(listed.lease_left <= long_lease);
    CHECK(member->set_draining(brief->self(), true).error().code == Errc::not_found);
    CHECK(member->cluster_key() == brief->cluster_key());
    CHECK(member->cluster_key().size() == 64);
}

TEST_CASE_METHOD(TwoMembers, "a scene belongs to its creator and nobody else can write any of it") {
    first->commit(Writes{entry_at(1), VersionRow{lab, "v"}}).value();
    const auto before = second->claim(lab).value();
    CHECK(before.owner == first->self());

    const AtEpoch true_epoch{lab, before.scene.epoch};
    for (const Write& write :
         Writes{entry_at(2), Part{entry_at(2).key}, Mention{entry_at(2).key, "a"}, VersionRow{lab, "w"},
                DropVersion{lab, "v"}, DropEntries{{lab}}, SceneRow{lab, "lab", false}, DropScene{lab}}) {
        CAPTURE(write.index());
        CHECK(fenced(second->commit(Writes{write})));
        CHECK(fenced(second->commit(Writes{true_epoch, write})));
    }
    CHECK(*second->ownership("lab") == before);
    CHECK(journal_of(lab) == std::vector<Position>{1});
    CHECK(second->read().value()->versions(lab)->size() == 1);
    CHECK(second->ownership(std::string{"\0\xFF", 2}).error().code == Errc::not_found);
}

TEST_CASE_METHOD(TwoMembers, "a claim after the lease has ended fences the old owner in all its scenes") {
    first->commit(Writes{SceneRow{yard, "yard"}}).value();
    end_lease(*first);
    const auto orphan = second->ownership("lab").value();
    CHECK((orphan.owner == MemberId{} && orphan.wanted));
    CHECK(first->claim(lab).error().code == Errc::expired);

    const auto claimed = second->claim(lab).value();
    CHECK(claimed.owner == second->self());
    CHECK(claimed.scene.epoch > orphan.scene.epoch);
    CHECK(fenced(first->commit(Writes{entry_at(1)})));
    CHECK(fenced(first->commit(Writes{entry_at(1, yard)})));
    CHECK(fenced(first->commit(Writes{SceneRow{SceneUid{3}, "new"}})));
    CHECK(first->renew({}, long_lease).error().code == Errc::expired);
    CHECK(second->commit(Writes{entry_at(1)}));

    first->join({}, long_lease).value();
    CHECK(first->claim(yard)->owner == first->self());
    CHECK(first->commit(Writes{entry_at(1, yard)}));
}

TEST_CASE_METHOD(TwoMembers, "an owner that renews before anyone has claimed keeps its scenes") {
    end_lease(*first);
    CHECK(first->renew({}, long_lease));
    CHECK(second->claim(lab)->owner == first->self());
    CHECK(first->commit(Writes{entry_at(1)}));
}

TEST_CASE_METHOD(TwoMembers, "only its owner can release a scene, and then any member can claim it") {
    const auto third = join();
    first->release(std::vector{lab}, true).value();
    CHECK(fenced(first->commit(Writes{entry_at(1)})));
    CHECK(second->claim(lab)->owner == second->self());
    third->release(std::vector{lab}, false).value();
    CHECK(third->claim(lab)->owner == second->self());

    second->leave().value();
    CHECK(third->census()->scenes.at(0).wanted);
    CHECK(third->claim(lab)->owner == third->self());
    third->release(std::vector{lab}, false).value();
    CHECK(third->census()->scenes.empty());
}

TEST_CASE_METHOD(TwoMembers, "of those who race for a scene one wins and no append lands after its claim") {
    std::atomic<Position> acknowledged = 0;
    auto writing = std::async(std::launch::async, [&] {
        for (Position position = 1;; acknowledged = position++) {
            if (auto outcome = first->commit(Writes{entry_at(position)}); !outcome) return outcome;
        }
    });
    const auto rival = join();
    CHECK(testing::wait_until([&] { return acknowledged > 20; }));
    end_lease(*first);
    auto racing = std::async(std::launch::async, [&] { return rival->claim(lab).value(); });
    const auto claimed = second->claim(lab).value();
    CHECK(racing.get() == claimed);
    CHECK(fenced(writing.get()));
    CHECK(claimed.scene.head == acknowledged);
    CHECK(second->read().value()->scene(lab)->head == acknowledged);
}

TEST_CASE_METHOD(TwoMembers, "an append that meets a takeover half done waits for it and is fenced") {
    const auto takeover = postgres::Connection::open(database.url(), "takeover", testing::patience).value();
    takeover
        ->run(std::vector{postgres::Query{"BEGIN"}, postgres::Query{"UPDATE scenes SET owner = $1", second->self()}})
        .value();
    auto append = std::async(std::launch::async, [&] { return first->commit(Writes{entry_at(1)}); });
    CHECK(testing::wait_until([&] { return database.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"; }));
    takeover->run(postgres::Query{"COMMIT"}).value();
    CHECK(fenced(append.get()));
    CHECK(journal_of(lab).empty());
}

TEST_CASE_METHOD(TwoMembers, "an owner that freezes while it holds a lock does not hold up the takeover") {
    const auto tag = database.sql(fmt::format("SELECT tag FROM diorama.members WHERE id = {}", raw(first->self())));
    const auto frozen =
        postgres::Connection::open(database.url(), "dioramad " + tag + " frozen", testing::patience).value();
    frozen->run(std::vector{postgres::Query{"BEGIN"}, postgres::Query{"UPDATE scenes SET head = 9"}}).value();
    // A commit of this member is stuck behind the lock, and its renewal is not.
    auto stuck = std::async(std::launch::async, [&] { return first->commit(Writes{entry_at(1)}); });
    REQUIRE(
        testing::wait_until([&] { return database.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"; }));
    CHECK(first->renew({}, long_lease));
    CHECK(frozen->usable());

    end_lease(*first);
    const auto claimed = second->claim(lab).value();
    CHECK(claimed.owner == second->self());
    CHECK(claimed.scene.head == (stuck.get() ? 1 : 0));
    CHECK_FALSE(frozen->run(postgres::Query{"COMMIT"}));
}

TEST_CASE_METHOD(TwoMembers, "anyone may drop the history of a scene that has had no owner since the plan was made") {
    first->commit(Writes{entry_at(1), entry_at(2)}).value();
    const auto now = [&] { return AtEpoch{lab, second->ownership("lab")->scene.epoch}; };
    const auto while_owned = now();
    first->leave().value();
    CHECK(fenced(second->commit(Writes{while_owned, DropEntries{{lab}}})));
    CHECK(fenced(second->commit(Writes{now(), entry_at(3)})));
    CHECK(second->commit(Writes{now(), DropEntries{{lab, Series::journal, 1, 1}}}));
    CHECK(journal_of(lab) == std::vector<Position>{2});
}

TEST_CASE_METHOD(Cluster, "a journal that has lost a scene drops it even if it takes it back and writes the others") {
    Metrics metrics;
    const auto member = join();
    const auto disk = std::make_shared<FaultyStore>(member);
    const auto journal = Journal::start(disk, {}, metrics).value();
    const auto open = [&](const std::string& name) {
        if (!member->ownership(name)) journal->create(Rig::scene(name), nullptr).value();
        auto scene = OpenScene::open(*journal, Rig::scene(name)).value();
        scene->settle().value();
        return scene;
    };
    const auto first = open("first");
    const auto lost = open("lost");
    const auto kept = open("kept");
    const auto before = lost->nodes();
    member->release(std::vector{Rig::scene("lost").uid}, true).value();
    member->claim(Rig::scene("lost").uid).value();

    // The other two gather into one commit while this one waits.
    disk->stall(true);
    first->submit(R"([{"op": "create"}])");
    CHECK(testing::wait_until([&] { return disk->stalled_commits() == 1; }));
    lost->submit(R"([{"op": "create"}])");
    kept->submit(R"([{"op": "create"}])");
    disk->stall(false);
    CHECK(kept->settle());
    CHECK(lost->settle().error().code == Errc::unavailable);
    CHECK(lost->status().fenced);
    CHECK(open("lost")->nodes() == before);
    CHECK(metrics.journal_lag_bytes.value() == 0);
}

TEST_CASE_METHOD(TwoMembers, "a journal that starts leaves alone a scene that another daemon is still making") {
    first->commit(Writes{journal::encode_scene(Rig::scene("half made"), false)}).value();
    const auto gone = join();
    gone->commit(Writes{journal::encode_scene(Rig::scene("abandoned"), false)}).value();
    gone->leave().value();
    Metrics metrics;
    const auto journal = Journal::start(second, {}, metrics).value();
    const auto has = [&](const char* name) { return !!second->read().value()->scene(Rig::scene(name).uid); };
    CHECK(testing::wait_until([&] { return !has("abandoned"); }));
    CHECK(has("half made"));
}

TEST_CASE_METHOD(TwoMembers, "followers hear of changes to their topic and never of an append") {
    std::atomic<int> calls = 0;
    std::atomic<bool> failing = false;
    const auto following = second->follow(Topic::owners, [&]() -> Status {
        ++calls;
        return failing.exchange(false) ? Error{Errc::unavailable, "not now"} : Status{};
    });
    REQUIRE(testing::wait_until([&] { return calls == 1; }));
    const auto serial = database.sql("SELECT serial FROM diorama.cluster");
    first->commit(Writes{entry_at(1)}).value();
    first->renew({}, long_lease).value();
    CHECK(database.sql("SELECT serial FROM diorama.cluster") == serial);

    failing = true;
    first->release(std::vector{lab}, false).value();
    first->await_members().value();
    CHECK(calls == 3);

    // A change with no notification.
    database.sql("UPDATE diorama.cluster SET serial = 99; UPDATE diorama.topics SET serial = 99");
    first->await_members().value();
    CHECK(calls == 4);
}

}  // namespace diorama::server::store::samples
