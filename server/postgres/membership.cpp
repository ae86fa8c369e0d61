#include "server/postgres/membership.hpp"

#include <thread>

#include "server/postgres/format.hpp"
#include "server/random_id.hpp"
#include "server/store/rows.hpp"
#include "server/store/shared_assets.hpp"

namespace diorama::server::postgres {
namespace {

using store::MemberId;
using store::Ownership;

constexpr milliseconds longest_pause{50};

// By its tag, because an earlier join may have succeeded unseen. A tool never comes back.
constexpr const char* evict_former_selves = R"(
DELETE FROM members WHERE tag = $1 OR (role = $2 AND lease_end <= clock_timestamp()))";

constexpr const char* add_member = R"(
INSERT INTO members (id, url, role, load, version, lease_end, tag)
VALUES ($1, $2, $3, $4, $5, clock_timestamp() + $6 * interval '1 ms', $7))";

constexpr const char* renew_member = R"(
UPDATE members SET url = $2, role = $3, load = $4, version = $5,
  lease_end = clock_timestamp() + $6 * interval '1 ms'
WHERE id = $1 RETURNING id)";

constexpr const char* living_members = R"(
SELECT url, role, load, version, id, draining, ceil(extract(epoch FROM lease_end - now()) * 1000)::bigint
FROM members WHERE lease_end > now() ORDER BY id)";

// Deleting the row settles a race with its renewal: one of the two waits for the other, and then finds nothing to do.
constexpr const char* evict_lapsed_owner = R"(
DELETE FROM members WHERE id = (SELECT owner FROM scenes WHERE uid = $1) AND lease_end <= now()
  AND EXISTS (SELECT FROM members WHERE id = $2 AND lease_end > now()))";

constexpr const char* take_scene = R"(
WITH taken AS (
  UPDATE scenes SET owner = $2, wanted = true WHERE uid = $1 AND live AND coalesce(owner, $2) = $2
    AND EXISTS (SELECT FROM members WHERE id = $2 AND lease_end > now()) RETURNING epoch)
SELECT epoch, announce($3) FROM taken)";

constexpr const char* free_scenes = "UPDATE scenes SET owner = NULL, wanted = $3 WHERE uid = ANY ($1) AND owner = $2";

constexpr const char* member_behind = R"(
SELECT url FROM members WHERE seen < $1 AND lease_end > clock_timestamp() AND $2 IN (0, id) LIMIT 1)";

std::string ownership_where(std::string_view condition) {
    return fmt::format(
        "SELECT uid, name, live, info, head, epoch, members.id, wanted FROM scenes "
        "LEFT JOIN members ON members.id = owner AND lease_end > now() WHERE live AND ({}) ORDER BY name",
        condition);
}

Ownership read_ownership(const Row& row) {
    constexpr int scene_columns = 6;
    Ownership ownership{store::read_scene(row)};
    row.read_from(scene_columns, ownership.owner, ownership.wanted);
    return ownership;
}

store::Member read_member(const Row& row) {
    store::Member member;
    std::int64_t left_ms = 0;
    row.read(member.url, member.role, member.load, member.version, member.id, member.draining, left_ms);
    member.lease_left = milliseconds{left_ms};
    return member;
}

Error lease_ended() { return {Errc::expired, "this daemon's lease has ended"}; }

}  // namespace

Result<MemberId> MemberTable::join(const store::Member& self, milliseconds lease) {
    const MemberId id{random_id()};
    claims_.become({});
    DIORAMA_TRY(control_.run(
        std::vector{Query{evict_former_selves, database_.tag, store::MemberRole::tool},
                    Query{add_member, id, self.url, self.role, self.load, self.version, lease.count(), database_.tag},
                    announce(store::Topic::members), announce(store::Topic::owners)}));
    claims_.become(id);
    return id;
}

Status MemberTable::renew(const store::Member& self, milliseconds lease) {
    const Query renewal{renew_member, claims_.member(), self.url, self.role, self.load, self.version, lease.count()};
    DIORAMA_LET(renewed, lease_.run(renewal, lease));
    return renewed.empty() ? lease_ended() : Status{};
}

Status MemberTable::leave() {
    claims_.become({});
    DIORAMA_TRY(control_.run(std::vector{Query{"DELETE FROM members WHERE tag = $1", database_.tag},
                                         announce(store::Topic::members), announce(store::Topic::owners)}));
    return {};
}

Status MemberTable::set_draining(MemberId member, bool draining) {
    const Query change{"UPDATE members SET draining = $2 WHERE id = $1 AND lease_end > now() RETURNING announce($3)",
                       member, draining, store::Topic::members};
    DIORAMA_LET(changed, control_.run(change));
    if (changed.empty()) return make_error(Errc::not_found, "the cluster has no member {}", raw(member));
    return {};
}

Result<store::Census> MemberTable::census() {
    static const auto sql = ownership_where("members.id IS NOT NULL OR wanted");
    DIORAMA_LET(answers, readers_.run_together({Query{living_members}, Query{sql.c_str()}}));
    return store::Census{answers[0].map(read_member), answers[1].map(read_ownership)};
}

Result<Ownership> MemberTable::ownership(const std::string& name) {
    static const auto sql = ownership_where("name = $1");
    const auto missing = make_error(Errc::not_found, "no scene is named {}", quote(name));
    if (!is_utf8(name) || name.find('\0') != std::string::npos) return missing;
    DIORAMA_LET(rows, readers_.run(Query{sql.c_str(), name}));
    if (rows.empty()) return missing;
    return read_ownership(rows[0]);
}

Result<Ownership> MemberTable::claim(store::SceneUid scene) {
    static const auto sql = ownership_where("uid = $1");
    const MemberId self = claims_.member();
    DIORAMA_LET(answers, control_.run(std::vector{
                             Query{evict_lapsed_owner, scene, self},
                             Query{take_scene, scene, self, store::Topic::owners},
                             Query{sql.c_str(), scene},
                             Query{"SELECT FROM members WHERE id = $1 AND lease_end > now()", self},
                         }));
    const Rows& taken = answers[1];
    const Rows& outcome = answers[2];
    if (answers[3].empty()) return lease_ended();
    if (outcome.empty()) return Error{Errc::not_found, "the scene has been deleted"};
    auto ownership = read_ownership(outcome[0]);
    if (!taken.empty()) {
        claims_.add(self, scene, ownership.scene.epoch);
    } else if (ownership.owner == self) {
        return claim(scene);  // Its lease was renewed between two of the statements.
    }
    return ownership;
}

Status MemberTable::release(std::span<const store::SceneUid> scenes, bool wanted) {
    for (const auto scene : scenes) claims_.remove(scene);
    DIORAMA_TRY(control_.run(std::vector{Query{free_scenes, array_of(Type::bigint, scenes), claims_.member(), wanted},
                                         announce(store::Topic::owners)}));
    return {};
}

Status MemberTable::await_followers(MemberId only) {
    DIORAMA_LET(latest, readers_.run(Query{"SELECT max(serial) FROM cluster"}));
    const Query behind{member_behind, first_column<store::Serial>(latest[0]), only};
    const auto deadline = Instant::clock::now() + database_.options.silence_max;
    for (milliseconds pause{1};; pause = std::min(2 * pause, longest_pause)) {
        DIORAMA_LET(late, readers_.run(behind));
        if (late.empty()) return {};
        if (Instant::clock::now() > deadline) {
            return make_error(Errc::unavailable, "the member at {} has not caught up with the cluster's changes",
                              quote(first_column<std::string>(late[0])));
        }
        std::this_thread::sleep_for(pause);
    }
}

}  // namespace diorama::server::postgres
