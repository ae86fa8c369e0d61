#include "server/models/model_service.hpp"

#include "server/gltf/export.hpp"
#include "server/gltf/import.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {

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
    directory_.work([this, job = std::move(job), reach = std::move(reach)] {
        if (const auto prepared = prepare(*job); !prepared) return job->done(prepared.error());
        reach([this, job](SceneOwner& owner) { apply(owner, job); });
    });
}

Status ModelService::prepare(ImportJob& job) {
    const ImportRequest& request = job.request;
    gltf::ReadOptions options{.parent = request.parent};
    if (!request.name.empty()) options.name = request.name;
    options.load = [&](std::string_view uri) -> Result<Bytes> {
        const auto found = request.side_files.find(uri);
        return found == request.side_files.end() ? gltf::missing_side_file(uri) : library_.bytes(found->second);
    };
    const auto* asset = std::get_if<AssetId>(&request.model);
    DIORAMA_LET(stored, asset ? library_.bytes(*asset) : Bytes{});
    DIORAMA_LET(model, gltf::read_model(asset ? stored : std::get<gltf::ByteView>(request.model), options));
    DIORAMA_TRY(library_.put_all(std::move(model.assets)));
    job.model = std::move(model);
    return {};
}

void ModelService::apply(SceneOwner& owner, const std::shared_ptr<ImportJob>& job) {
    const auto write = [this, job](Authority& authority) {
        gltf::bind_ids(job->model.batch, authority.counters().next_server_id);
        auto receipt = authority.apply(job->model.batch, {.author = job->request.author});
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

void ModelService::export_model(SceneOwner& owner, const NodeRef& node, Directory::Done<ExportOutcome> done) {
    Authority& authority = owner.authority();
    auto place = admit();
    if (!place) return done(place.error());
    auto top = node.empty() ? protocol::root_slot : authority.scene().resolve(node);
    if (!top) return done(std::move(top).error().in_field("node"));

    directory_.work([this, place = *place, top = *top, revision = authority.revision(), state = authority.scene().pin(),
                     motion = authority.scheduler().whole(), done = std::move(done)] {
        auto written = gltf::write_model(library_, state, motion, top);
        if (!written) return done(written.error());
        done(ExportOutcome{revision, std::move(written->glb), std::move(written->warnings)});
    });
}

}  // namespace diorama::server
