#include "server/models/model_service.hpp"

#include "server/access/excerpt.hpp"
#include "server/asset_service/asset_rights.hpp"
#include "server/gltf/export.hpp"
#include "server/gltf/import.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

std::vector<AssetId> assets_named_by(const ImportRequest& request) {
    std::vector<AssetId> ids;
    if (const auto* model = std::get_if<AssetId>(&request.model)) ids.push_back(*model);
    for (const auto& [uri, id] : request.side_files) ids.push_back(id);
    return ids;
}

/// A clip that also moves nodes outside a confined token's subtree is not that token's to know.
void keep_clips_within(SchedulerChanges& motion, protocol::Scene& scene, const Rights& rights) {
    const auto outside = [&](const ClipTrack& track) {
        return !protocol::find_within(scene, rights.subtree, track.node);
    };
    std::erase_if(motion.clips.added, [&](const auto& clip) { return std::ranges::any_of(clip->tracks, outside); });
}

Slot slot_in(const protocol::SceneState& state, NodeId node) {
    Slot slot = root_slot;
    while (state.ids[slot] != node) ++slot;
    return slot;
}

}  // namespace

struct ModelService::ImportJob {
    ImportRequest request;
    Directory::Done<ImportOutcome> done;
    std::shared_ptr<const void> place{};
    gltf::Model model{};
};

Result<std::shared_ptr<const void>> ModelService::admit() {
    const std::size_t running = (*jobs_)++;
    std::shared_ptr<const void> place{jobs_.get(), [jobs = jobs_](const void* /*count*/) { --*jobs; }};
    if (running < model_jobs_max) return place;
    return make_error(Errc::unavailable, "{} imports and exports are under way; try again shortly", model_jobs_max);
}

void ModelService::import_model(ImportRequest request, ReachScene reach, Directory::Done<ImportOutcome> done) {
    auto place = admit();
    if (!place) return done(place.error());
    auto job = std::make_shared<ImportJob>(ImportJob{std::move(request), std::move(done), std::move(*place)});
    const auto begin = [this, job, reach = std::move(reach)](const Status& allowed) {
        if (const auto prepared = allowed ? prepare(*job) : allowed; !prepared) return job->done(prepared.error());
        reach([this, job](SceneOwner& owner) { apply(owner, job); });
    };
    assets_.when_allowed(directory_, job->request.caller, assets_named_by(job->request), begin);
}

Status ModelService::prepare(ImportJob& job) {
    const ImportRequest& request = job.request;
    AssetLibrary& library = assets_.library();
    gltf::ReadOptions options{.parent = request.parent};
    if (!request.name.empty()) options.name = request.name;
    options.load = [&](std::string_view uri) -> Result<Bytes> {
        const auto found = request.side_files.find(uri);
        return found == request.side_files.end() ? gltf::missing_side_file(uri) : library.bytes(found->second);
    };
    const auto* asset = std::get_if<AssetId>(&request.model);
    DIORAMA_LET(stored, asset ? library.bytes(*asset) : Bytes{});
    DIORAMA_LET(model, gltf::read_model(asset ? stored : std::get<gltf::ByteView>(request.model), options));
    DIORAMA_TRY(assets_.put(request.caller, std::move(model.assets)));
    job.model = std::move(model);
    return {};
}

void ModelService::apply(SceneOwner& owner, const std::shared_ptr<ImportJob>& job) {
    const auto write = [this, job](Authority& authority) {
        gltf::bind_ids(job->model.batch, authority.counters().next_server_id);
        auto receipt = authority.apply(job->model.batch, job->request.origin);
        (receipt ? metrics_.batches_applied : metrics_.batches_refused).add();
        return receipt;
    };
    owner.write(write, [this, job](Result<Receipt> receipt) {
        directory_.work([job, receipt = std::move(receipt)]() mutable {
            if (receipt) return job->done(ImportOutcome{std::move(*receipt), std::move(job->model.warnings)});
            Error error = std::move(receipt).error();
            error.command.reset();  // The caller wrote no batch.
            job->done(std::move(error));
        });
    });
}

void ModelService::export_model(SceneOwner& owner, const Rights& rights, const NodeRef& node,
                                Directory::Done<ExportOutcome> done) {
    Authority& authority = owner.authority();
    auto place = admit();
    if (!place) return done(place.error());
    auto& scene = authority.scene();
    const auto excerpt = Excerpt::of(scene, rights);
    if (!excerpt) return done(excerpt.error());
    auto top = resolve_for(scene, rights, node.empty() ? NodeRef{"/"} : node);
    if (!top) return done(std::move(top).error().in_field("node"));
    auto motion = authority.scheduler().whole();
    if (rights.confined()) keep_clips_within(motion, scene, rights);

    directory_.work([this, place = *place, top = scene.state().ids[*top], revision = authority.revision(), excerpt,
                     motion = std::move(motion), done = std::move(done)] {
        const auto state = excerpt->state();
        auto written = gltf::write_model(assets_.library(), state, motion, slot_in(state, top));
        if (!written) return done(written.error());
        done(ExportOutcome{revision, std::move(written->glb), std::move(written->warnings)});
    });
}

}  // namespace diorama::server
