#include "server/http/scene_calls.hpp"

#include "server/access/excerpt.hpp"
#include "server/host/scene_checks.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

Result<StoredScene> find_scene(const Directory& directory, const Call& call) {
    DIORAMA_LET(scene, directory.find(call.scene()));
    DIORAMA_TRY(check_token_fits(call.caller(), scene.uid));
    return std::move(scene);
}

Result<BatchOrigin> origin_of(const Call& call) {
    DIORAMA_LET(user, call.user());
    DIORAMA_LET(gesture, call.number("gesture"));
    BatchOrigin origin{.author = std::move(user)};
    origin.rights = call.caller().rights();
    origin.gesture = gesture.value_or(0);
    return origin;
}

void on_scene(Directory& directory, const SharedCall& call, std::function<Status(SceneOwner&)> job) {
    on_scene(directory, call->scene(), call, std::move(job));
}

void on_scene(Directory& directory, const std::string& scene, const SharedCall& call,
              std::function<Status(SceneOwner&)> job, Revision at_least) {
    directory.open(scene, std::nullopt, [call, at_least, job = std::move(job)](Result<SharedLease> lease) mutable {
        if (!lease) return call->reply(lease.error());
        call->hold(*lease);
        (*lease)->post([call, at_least, job = std::move(job)](SceneOwner& owner) mutable {
            owner.when_at(at_least, [call, &owner, job = std::move(job)](const Status& reached) {
                auto done = check_token_fits(call->caller(), owner.uid());
                if (done && owner.closed()) done = *owner.closed();
                if (done) done = reached ? job(owner) : reached;
                if (!done) call->reply(done.error());
            });
        });
    });
}

void read_on_worker(Directory& directory, const SharedCall& call, std::function<Result<HttpResponse>()> read) {
    directory.work([call, read = std::move(read)] {
        if (const auto room = call->budget().check(); !room) return call->reply(room.error());
        call->reply(read());
    });
}

void read_scene(Directory& directory, const SharedCall& call,
                std::function<Result<HttpResponse>(const PinnedScene&)> read) {
    on_scene(directory, call, [&directory, call, read = std::move(read)](SceneOwner& owner) -> Status {
        auto& authority = owner.authority();
        DIORAMA_LET(excerpt, Excerpt::of(authority.scene(), call->caller().rights()));
        read_on_worker(directory, call, [read, excerpt = std::move(excerpt), revision = authority.revision()] {
            return read({excerpt.state(), revision});
        });
        return {};
    });
}

}  // namespace diorama::server
