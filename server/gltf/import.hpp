// Turns a .gltf or .glb into assets and one batch. It opens no file, and may run on any thread.
//
//     DIORAMA_LET(model, read_model(file, {.name = "fox"}));
//     DIORAMA_TRY(library.put_all(std::move(model.assets)));
//     bind_ids(model.batch, authority.counters().next_server_id);
//     authority.apply(model.batch);
#pragma once

#include <diorama/commands.hpp>

#include "server/gltf/buffers.hpp"

namespace diorama::server::gltf {

/// Fails with `not_found`.
Result<Bytes> missing_side_file(std::string_view uri);

struct ReadOptions {
    /// Of the new group node.
    std::string name = "model";
    NodeRef parent{};
    LoadSideFile load = missing_side_file;
    std::size_t decoded_bytes_max = limits::model_decoded_bytes;
};

struct Model {
    std::vector<Bytes> assets{};
    /// It creates the group, and then the other nodes. It names each by its place in that order, until bind_ids().
    Batch batch{};
    std::vector<std::string> warnings{};
};

/// An error's field is the place in the model, such as "accessors[3].count".
Result<Model> read_model(ByteView file, const ReadOptions& options);

/// `first_id` is the id that the scene will give to the next node.
void bind_ids(Batch& batch, std::uint64_t first_id);

}  // namespace diorama::server::gltf
