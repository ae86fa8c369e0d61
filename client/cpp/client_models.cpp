#include <diorama/client_models.hpp>

#include "client/cpp/requests.hpp"

namespace diorama {
namespace {

/// The server knows only that a side file was not sent.
Error with_cause(Error refusal, const ModelFiles& files) {
    for (const auto& [uri, cause] : files.missing) {
        if (refusal.code == Errc::not_found && refusal.message.find(quote(uri)) != std::string::npos) return cause;
    }
    return refusal;
}

}  // namespace

Result<ImportedModel> import_model(Client& client, const ModelFiles& files, const ImportOptions& options) {
    std::uint64_t total = files.model.size();
    for (const auto& [uri, bytes] : files.side_files) total += bytes.size();
    std::uint64_t sent = 0;
    const auto send = [&](const std::string& name, const Bytes& bytes) -> Result<AssetId> {
        auto id = upload(client, bytes, [&](std::uint64_t done, std::uint64_t /*size*/) {
            if (options.progress) options.progress(sent + done, total);
        });
        sent += bytes.size();
        if (id) return id;
        return make_error(id.error().code, "cannot send {}: {}", quote(name), id.error().message);
    };

    DIORAMA_LET(model, send(files.name, files.model));
    protocol::ImportModel request{.model = model, .parent = options.parent, .name = files.name};
    for (const auto& [uri, bytes] : files.side_files) {
        DIORAMA_LET(id, send(uri, bytes));
        request.files.push_back({uri, id});
    }
    const client::AskOptions once{.kind = client::Pending::Kind::order, .if_sent = "; the model may still be imported"};
    auto imported = client::ask<protocol::ModelImported>(client, std::move(request), once);
    if (!imported) return with_cause(std::move(imported).error(), files);
    auto& answer = *imported;
    if (answer.receipt.created.empty()) return Error{Errc::malformed, "the server's answer names no group"};
    // The model is in the scene, so a replica that is slow to follow is no failure of the import.
    static_cast<void>(client.sync());
    return ImportedModel{std::move(answer.receipt), std::move(answer.warnings)};
}

Result<ExportedModel> export_model(Client& client, const NodeRef& node, const TransferProgress& progress) {
    DIORAMA_LET(answer, client::ask<protocol::ModelExported>(client, protocol::ExportModel{.node = node}));
    DIORAMA_LET(glb, download(client, answer.model, progress));
    return ExportedModel{answer.revision, std::move(glb), std::move(answer.warnings)};
}

}  // namespace diorama
