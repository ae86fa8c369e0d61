#include "server/models/model_messages.hpp"

#include "protocol/codec/wire.hpp"
#include "server/asset_service/asset_rights.hpp"
#include "server/models/model_service.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// Where the answer to one request goes. The request counts as unread input until this dies.
struct Asker {
    std::shared_ptr<Link> link;
    std::uint64_t request = 0;
    InputTicket ticket;

    void answer(const protocol::Message& message) const { link->send({protocol::encode(message)}); }
    void refuse(const Error& error) const { answer(protocol::Failure{request, error}); }
};

class ModelMessages final : public SessionService {
public:
    ModelMessages(ModelService& models, SessionContext context) : models_{models}, context_{std::move(context)} {}

    bool handle(protocol::Message& message, InputTicket& ticket) override {
        // With no scene, the session refuses them as it does any other scene's message.
        if (!context_.post) return false;
        if (auto* wanted = std::get_if<protocol::ImportModel>(&message)) {
            const Asker asker{context_.link, wanted->request, std::move(ticket)};
            if (const auto begun = import_model(*wanted, asker); !begun) asker.refuse(begun.error());
            return true;
        }
        const auto* wanted = std::get_if<protocol::ExportModel>(&message);
        if (wanted) export_model(wanted->node, {context_.link, wanted->request, std::move(ticket)});
        return wanted != nullptr;
    }

private:
    /// Its jobs run after the connection's earlier messages, and not at all once the connection has ended.
    [[nodiscard]] ModelService::ReachScene in_turn() const {
        return [post = context_.post, peer = context_.peer](std::function<void(SceneOwner&)> job) {
            post([peer, job = std::move(job)](SceneOwner& owner) {
                owner.in_turn(peer, {}, {}, [&owner, job](const Status& /*no batch*/) { job(owner); });
            });
        };
    }

    Status import_model(protocol::ImportModel& wanted, const Asker& asker) {
        if (!is_asset_id(wanted.model)) return invalid_field("model", "must be an asset's id");
        DIORAMA_TRY(check_limit(wanted.files.size(), limits::model_files, "side files of a model"));
        const BatchOrigin origin{
            .author = context_.user, .rights = context_.caller.rights(), .connection = context_.peer};
        ImportRequest request{wanted.model,    {},    std::move(wanted.parent), std::move(wanted.name),
                              context_.caller, origin};
        for (auto& [uri, asset] : wanted.files) {
            if (!is_asset_id(asset)) return invalid_field("files", "must each have an asset's id");
            request.side_files[std::move(uri)] = std::move(asset);
        }
        models_.import_model(std::move(request), in_turn(), [asker](Result<ImportOutcome> outcome) {
            if (!outcome) return asker.refuse(outcome.error());
            asker.answer(
                protocol::ModelImported{asker.request, std::move(outcome->receipt), std::move(outcome->warnings)});
        });
        return {};
    }

    void export_model(const NodeRef& node, const Asker& asker) {
        const auto keep = [&assets = models_.assets(), caller = context_.caller, asker](Result<ExportOutcome> outcome) {
            if (!outcome) return asker.refuse(outcome.error());
            std::vector<Bytes> model(1);
            model.front() = std::move(outcome->glb);
            const auto ids = assets.put(caller, std::move(model));
            if (!ids) return asker.refuse(ids.error());
            asker.answer(
                protocol::ModelExported{asker.request, outcome->revision, ids->front(), std::move(outcome->warnings)});
        };
        in_turn()([&models = models_, rights = context_.caller.rights(), node, keep](SceneOwner& owner) {
            models.export_model(owner, rights, node, keep);
        });
    }

    ModelService& models_;
    SessionContext context_;
};

}  // namespace

ServiceFactory model_messages(ModelService& models) {
    return [&models](SessionContext context) { return std::make_unique<ModelMessages>(models, std::move(context)); };
}

}  // namespace diorama::server
