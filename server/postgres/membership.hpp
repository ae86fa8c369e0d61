// Members, their leases, and which of them owns each scene. SharedStore says what each call does.
#pragma once

#include "server/postgres/claims.hpp"
#include "server/postgres/sessions.hpp"

namespace diorama::server::postgres {

class MemberTable {
public:
    MemberTable(const Database& database, Readers& readers, Claims& claims)
        : database_{database}, readers_{readers}, claims_{claims} {}

    Result<store::MemberId> join(const store::Member& self, milliseconds lease);
    Status renew(const store::Member& self, milliseconds lease);
    Status leave();
    Status set_draining(store::MemberId member, bool draining);

    Result<store::Census> census();
    Result<store::Ownership> ownership(const std::string& name);
    Result<store::Ownership> claim(store::SceneUid scene);
    Status release(std::span<const store::SceneUid> scenes, bool wanted);

    /// Waits for one member, or with nobody for all.
    Status await_followers(store::MemberId only);

private:
    const Database& database_;
    Readers& readers_;
    Claims& claims_;
    /// It does nothing else, so that a renewal waits for nothing.
    Session lease_{database_, "lease"};
    Session control_{database_, "control"};
};

}  // namespace diorama::server::postgres
