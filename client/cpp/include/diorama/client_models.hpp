/// Imports glTF models into a scene, and exports scenes as .glb. docs/gltf.md is the guide.
///
///     ModelFiles fox = read_model_files("models/fox.gltf").value();
///     NodeId group = import_model(scene, fox).value().group();
///     scene.apply({op::Play{"Walk", group}}).value();
///
/// The two calls that take a Client are blocking calls, as Client describes them.
#pragma once

#include <diorama/client_assets.hpp>
#include <filesystem>
#include <map>

namespace diorama {

struct ModelFiles {
    /// The name for the model's group node.
    std::string name{};
    /// A .gltf or a .glb.
    Bytes model{};
    /// Buffers and images, by URI as the model spells it.
    std::map<std::string, Bytes> side_files{};
    /// The side files that are not there, and why. An import fails only if the model's scene uses one.
    std::map<std::string, Error> missing{};
};

/// Reads a model and its side files, which must lie in its own folder or under it. The name is the file's.
/// Fails with `forbidden` for a URL, an absolute path, a "..", or a link that leads out of the folder.
Result<ModelFiles> read_model_files(const std::filesystem::path& file);

struct ImportOptions {
    /// By default, the root.
    NodeRef parent{};
    /// Of the upload, over all the files.
    TransferProgress progress{};
};

struct ImportedModel {
    Receipt receipt{};
    /// What the server ignored or left out.
    std::vector<std::string> warnings{};

    /// The new node that holds the model, and owns its clips.
    [[nodiscard]] NodeId group() const { return receipt.created.front(); }
};

/// Adds the model as one batch, and returns once that is durable and the replica shows it. It is never resent, so
/// after `timed_out`, or a lost connection, it may or may not have been applied.
Result<ImportedModel> import_model(Client& client, const ModelFiles& files, const ImportOptions& options = {});

struct ExportedModel {
    /// It is at least the revision of this client's earlier batches.
    Revision revision{};
    Bytes glb{};
    /// What glTF could not hold.
    std::vector<std::string> warnings{};
};

/// The subtree of `node`, or by default the whole scene, whatever the client's view. `progress` is of the download.
Result<ExportedModel> export_model(Client& client, const NodeRef& node = {}, const TransferProgress& progress = {});

}  // namespace diorama
