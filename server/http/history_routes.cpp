#include "server/http/history_routes.hpp"

#include <algorithm>
#include <diorama/json.hpp>

#include "protocol/model/node_json.hpp"
#include "server/history/diff.hpp"
#include "server/history/history_json.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

constexpr std::size_t default_page_entries = 100;

/// One request about the past of a stored scene. Its copies travel between the workers and the scene's thread.
class Inquiry {
public:
    /// Runs on a worker. It either returns the refusal, or sees to it that the call is answered.
    using Work = std::function<Status(Inquiry&, const RevisionRef&)>;

    Inquiry(Directory& directory, Journal& journal, StoredScene scene, SharedCall call)
        : directory{directory}, history{journal}, scene{std::move(scene)}, call{std::move(call)} {}

    /// Calls `work` with `revision`, or else with the present one, once the store has caught up with the scene.
    void at(const std::optional<RevisionRef>& revision, const Work& work) const {
        if (revision) {
            return when_caught_up([work, revision = *revision](Inquiry& self) { return work(self, revision); });
        }
        on_scene(directory, call, [self = *this, work](SceneOwner& owner) -> Status {
            owner.when_durable([self, work, present = owner.authority().revision()](const Status& durable) {
                if (!durable) return self.call->reply(durable.error());
                self.on_worker([work, present](Inquiry& later) { return work(later, present); });
            });
            return {};
        });
    }

    /// The past is still served if the scene cannot be written, or cannot even be loaded.
    void when_caught_up(const std::function<Status(Inquiry&)>& work) const {
        const auto loaded = directory.report();
        if (std::ranges::find(loaded, scene.info.name, &Directory::SceneReport::name) == loaded.end()) {
            return on_worker(work);
        }
        on_scene(directory, call, [self = *this, work](SceneOwner& owner) -> Status {
            owner.when_durable([self, work](const Status& /*durable*/) { self.on_worker(work); });
            return {};
        });
    }

    /// Answers the call.
    Status answer(std::string json) const {
        call->reply(json_response(std::move(json)));
        return {};
    }

    Directory& directory;
    History history;
    StoredScene scene;
    SharedCall call;

private:
    void on_worker(const std::function<Status(Inquiry&)>& work) const {
        directory.work([self = *this, work]() mutable {
            auto done = self.call->budget().check();
            if (done) done = work(self);
            if (!done) self.call->reply(done.error());
        });
    }
};

Result<RevisionRef> revision_in(const Call& call, std::string_view name) {
    if (const auto text = call.value(name)) return parse_revision(*text);
    return invalid_field(name, "is required");
}

/// A body that holds at most a revision.
Result<std::optional<RevisionRef>> revision_in_body(const Call& call) {
    DIORAMA_LET(request, parse_history_request(call.body()));
    if (request.name) return invalid(R"(unknown field "name")");
    return std::move(request.revision);
}

Status list_history(Inquiry& inquiry) {
    DIORAMA_LET(before_number, inquiry.call->number("before"));
    DIORAMA_LET(limit, inquiry.call->number("limit"));
    const auto before = before_number ? std::optional{Revision{*before_number}} : std::nullopt;
    inquiry.when_caught_up([before, limit = limit.value_or(default_page_entries)](Inquiry& self) -> Status {
        DIORAMA_LET(page, self.history.list(self.scene, before, limit));
        return self.answer(to_json(page));
    });
    return {};
}

Status read_revision(Inquiry& inquiry) {
    DIORAMA_LET(wanted, revision_in(*inquiry.call, "revision"));
    inquiry.at(wanted, [](Inquiry& self, const RevisionRef& revision) -> Status {
        DIORAMA_LET(past, self.history.rebuild(self.scene, revision));
        return self.answer(protocol::nodes_json(past->state, past->rest.revision));
    });
    return {};
}

Status list_versions(Inquiry& inquiry) {
    DIORAMA_LET(versions, inquiry.history.versions(inquiry.scene));
    return inquiry.answer(to_json(versions));
}

Status name_version(Inquiry& inquiry) {
    DIORAMA_LET(wanted, revision_in_body(*inquiry.call));
    inquiry.at(wanted, [](Inquiry& self, const RevisionRef& revision) -> Status {
        DIORAMA_LET(version, self.history.name_version(self.scene, self.call->value("version").value_or(""), revision));
        return self.answer(to_json(version));
    });
    return {};
}

Status delete_version(Inquiry& inquiry) {
    const auto name = inquiry.call->value("version").value_or("");
    DIORAMA_TRY(inquiry.history.delete_version(inquiry.scene, name));
    return inquiry.answer(fmt::format(R"({{"deleted":{}}})", json_string(name)));
}

Status diff_with_present(Inquiry& inquiry, const RevisionRef& from) {
    DIORAMA_LET(past, inquiry.history.rebuild(inquiry.scene, from));
    read_scene(inquiry.directory, inquiry.call, [past](const PinnedScene& now) {
        return json_response(diff_json(past->state, past->rest.revision, now.state, now.revision));
    });
    return {};
}

Status diff_revisions(Inquiry& inquiry) {
    DIORAMA_LET(from, revision_in(*inquiry.call, "from"));
    if (!inquiry.call->value("to")) {
        inquiry.at(from, diff_with_present);
        return {};
    }
    DIORAMA_LET(to, revision_in(*inquiry.call, "to"));
    inquiry.when_caught_up([from, to](Inquiry& self) -> Status {
        DIORAMA_LET(first, self.history.rebuild(self.scene, from));
        DIORAMA_LET(second, self.history.rebuild(self.scene, to));
        return self.answer(diff_json(first->state, first->rest.revision, second->state, second->rest.revision));
    });
    return {};
}

void write_past(const Inquiry& inquiry, const std::shared_ptr<const Checkpoint>& past, const BatchOrigin& origin) {
    on_scene(inquiry.directory, inquiry.call, [inquiry, past, origin](SceneOwner& owner) -> Status {
        if (owner.uid() != inquiry.scene.uid) return Error{Errc::conflict, "the scene has been deleted and made anew"};
        owner.write([past, origin](Authority& authority) { return authority.restore(*past, origin); },
                    [call = inquiry.call](const Result<Receipt>& receipt) {
                        if (!receipt) return call->reply(receipt.error());
                        call->reply(json_response(diorama::to_json(*receipt)));
                    });
        return {};
    });
}

Status restore_revision(Inquiry& inquiry) {
    DIORAMA_LET(origin, origin_of(*inquiry.call));
    DIORAMA_LET(wanted, revision_in_body(*inquiry.call));
    if (!wanted) return invalid_field("revision", "is required");
    inquiry.at(wanted, [origin](Inquiry& self, const RevisionRef& revision) -> Status {
        DIORAMA_LET(past, self.history.rebuild(self.scene, revision));
        write_past(self, past, origin);
        return {};
    });
    return {};
}

Error name_taken(const std::string& name) { return make_error(Errc::conflict, "scene {} already exists", quote(name)); }

Status fork_scene(Inquiry& inquiry) {
    DIORAMA_LET(request, parse_history_request(inquiry.call->body()));
    if (!request.name) return invalid_field("name", "is required");
    if (inquiry.directory.find(*request.name)) return name_taken(*request.name);
    inquiry.at(request.revision, [name = *request.name](Inquiry& self, const RevisionRef& revision) -> Status {
        DIORAMA_LET(past, self.history.rebuild(self.scene, revision));
        const auto on_created = [call = self.call,
                                 start = past->rest.revision](const Result<Directory::Created>& fork) {
            if (!fork) return call->reply(fork.error());
            if (!fork->is_new) return call->reply(name_taken(fork->info.name));
            auto json = diorama::to_json(fork->info);
            json.insert(json.size() - 1, fmt::format(R"(,"revision":{})", raw(start)));
            call->reply(json_response(std::move(json)));
        };
        self.directory.create({name, self.scene.info.settings}, past, on_created);
        return {};
    });
    return {};
}

}  // namespace

void add_history_routes(Router& router, Directory& directory, Journal* journal) {
    const auto add = [&](Route route, Status (*handle)(Inquiry&)) {
        router.add(std::move(route), [&directory, journal, handle](const SharedCall& call) -> Status {
            DIORAMA_LET(scene, find_scene(directory, *call));
            if (journal == nullptr || scene.info.settings.in_memory) {
                return make_error(Errc::conflict, "scene {} is in memory, and has no history", quote(scene.info.name));
            }
            Inquiry inquiry{directory, *journal, std::move(scene), call};
            return handle(inquiry);
        });
    };
    // What lies inside a subtree today may have lain outside it, so no part of the past is a confined token's.
    constexpr Need viewer = need::whole_scene(Role::viewer);
    constexpr Need editor = need::whole_scene(Role::editor);
    add({"GET", "/v1/scenes/{scene}/history", viewer, {"before", "limit"}}, list_history);
    add({"GET", "/v1/scenes/{scene}/revisions/{revision}/nodes", viewer}, read_revision);
    add({"GET", "/v1/scenes/{scene}/versions", viewer}, list_versions);
    add({"PUT", "/v1/scenes/{scene}/versions/{version}", editor}, name_version);
    add({"DELETE", "/v1/scenes/{scene}/versions/{version}", need::whole_scene(Role::admin)}, delete_version);
    add({"GET", "/v1/scenes/{scene}/diff", viewer, {"from", "to"}}, diff_revisions);
    add({"POST", "/v1/scenes/{scene}/restore", editor, {"user"}}, restore_revision);
    add({"POST", "/v1/scenes/{scene}/fork", need::all_scenes(Role::admin)}, fork_scene);
}

}  // namespace diorama::server
