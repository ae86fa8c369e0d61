// A directory with one scene and no threads, so that an input always takes the same path.
#pragma once

#include <deque>

#include "server/host/directory.hpp"
#include "server/host/scene_checks.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::fuzz {

class OneSceneDirectory final : public server::Directory {
public:
    using Job = std::function<void(server::SceneOwner&)>;

    explicit OneSceneDirectory(server::SceneOwner& owner) : owner_{owner} {}

    /// Runs what has been posted, and what that posts.
    void run_jobs() {
        for (; !jobs_.empty(); jobs_.pop_front()) jobs_.front()();
    }

    [[nodiscard]] std::vector<SceneInfo> list() const override { return {owner_.info()}; }
    [[nodiscard]] Result<std::vector<SceneInfo>> list_all() const override { return list(); }
    [[nodiscard]] Result<server::StoredScene> find(const std::string& name) const override {
        if (name != owner_.info().name) return Error{Errc::not_found, "there is no such scene"};
        return server::StoredScene{owner_.info(), owner_.uid()};
    }
    [[nodiscard]] std::vector<SceneReport> report() const override { return {}; }
    [[nodiscard]] std::vector<server::SharedLease> loaded() const override { return {lease_}; }
    void post_to_loaded(const Job& job) override { lease_->post(job); }

    void create(SceneInfo scene, std::shared_ptr<const server::Checkpoint> /*start*/, Done<Created> done) override {
        const Status valid = server::check_scene(scene);
        done(valid ? fixed() : valid.error());
    }
    void open(std::string name, std::optional<SceneSettings> /*create*/, Done<server::SharedLease> done) override {
        const auto scene = find(name);
        scene ? done(lease_) : done(scene.error());
    }
    void remove(std::string /*name*/, protocol::SceneUid /*only*/, std::function<void(Status)> done) override {
        done(fixed());
    }
    void work(std::function<void()> job) override { jobs_.push_back(std::move(job)); }
    Status stop() override { return {}; }

private:
    class Lease final : public server::SceneLease {
    public:
        explicit Lease(OneSceneDirectory& directory) : directory_{directory} {}
        void post(Job job) override {
            directory_.work([&owner = directory_.owner_, job = std::move(job)] { job(owner); });
        }
        void post_from(ConnectionId /*connection*/, Job job) override { post(std::move(job)); }

    private:
        OneSceneDirectory& directory_;
    };

    static Error fixed() { return {Errc::unavailable, "the set of scenes is fixed"}; }

    server::SceneOwner& owner_;
    server::SharedLease lease_ = std::make_shared<Lease>(*this);
    std::deque<std::function<void()>> jobs_;
};

}  // namespace diorama::fuzz
