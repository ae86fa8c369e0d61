#include "server/http/scene_calls.hpp"

#include "server/owner/scene_owner.hpp"

namespace diorama::server {

void on_scene(Directory& directory, const SharedCall& call, std::function<Status(SceneOwner&)> job) {
    directory.open(call->scene(), std::nullopt, [call, job = std::move(job)](Result<SharedLease> lease) mutable {
        if (!lease) return call->reply(lease.error());
        call->hold(*lease);
        (*lease)->post([call, job = std::move(job)](SceneOwner& owner) {
            if (const auto done = job(owner); !done) call->reply(done.error());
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
        PinnedScene scene{authority.scene().pin(), authority.revision()};
        read_on_worker(directory, call, [read, scene = std::move(scene)] { return read(scene); });
        return {};
    });
}

}  // namespace diorama::server
