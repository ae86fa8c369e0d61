#include "server/assets/library.hpp"

#include <algorithm>
#include <shared_mutex>

#include "protocol/assets/references.hpp"
#include "server/assets/catalogue.hpp"
#include "server/assets/decoded_cache.hpp"

namespace diorama::server {
namespace {

std::string_view label(AssetKind kind) {
    switch (kind) {
        case AssetKind::image: return "a PNG or JPEG image";
        case AssetKind::geometry: return "a geometry";
        case AssetKind::surface: return "a surface";
        case AssetKind::matrices: return "a list of matrices";
        case AssetKind::file: break;
    }
    return "a plain file";
}

Result<AssetInfo> present(const AssetId& id, std::optional<AssetInfo> info) {
    if (info) return std::move(*info);
    return no_such_asset(id);
}

Result<AssetInfo> of_kind(const AssetId& id, std::optional<AssetInfo> found, AssetKind kind) {
    auto info = present(id, std::move(found));
    if (!info || info->kind == kind) return info;
    return invalid(fmt::format("must be {}, but the asset {} is {}", label(kind), id, label(info->kind)));
}

/// Refuses bytes that are not what they claim to be.
Result<AssetInfo> examine(const Bytes& bytes) {
    DIORAMA_TRY(check_limit(bytes.size(), limits::asset_bytes, "bytes in an asset"));
    AssetInfo info{kind_of(bytes), bytes.size()};
    if (info.kind == AssetKind::geometry) {
        DIORAMA_LET(geometry, decode_geometry(bytes));
        info.count = joints_needed(geometry);
    } else if (info.kind == AssetKind::surface) {
        DIORAMA_LET(surface, decode_surface(bytes));
        info.refers_to = surface.images();
    } else if (info.kind == AssetKind::matrices) {
        DIORAMA_LET(matrices, decode_matrices(bytes));
        info.count = matrices.matrices.size();
    } else if (info.kind == AssetKind::image) {
        // All of it is read now, so that no frame can later fail on a broken texture.
        const auto image = decode_image(bytes);
        if (!image && image.error().code == Errc::limit_exceeded) return image.error();
        // A model's buffer can begin as a JPEG does.
        if (!image) info.kind = AssetKind::file;
    }
    return info;
}

Status check_skin(const Mesh& mesh, const protocol::AssetReference& reference, const AssetInfo& info) {
    if (mesh.joints.empty()) return {};
    if (&reference.id == &mesh.geometry && info.count > mesh.joints.size()) {
        return invalid(fmt::format("needs {} joints, but the mesh has {}", info.count, mesh.joints.size()));
    }
    if (&reference.id == &mesh.inverse_binds && info.count < mesh.joints.size()) {
        return invalid(fmt::format("has {} matrices, but the mesh has {} joints", info.count, mesh.joints.size()));
    }
    return {};
}

}  // namespace

Error no_such_asset(const AssetId& id) {
    if (is_asset_id(id)) return make_error(Errc::not_found, "the server has no asset {}; upload it first", id);
    return invalid(fmt::format("must be an asset's id, which is 64 lower-case hexadecimal digits, not {}", quote(id)));
}

struct AssetLibrary::Parts {
    explicit Parts(const LibraryOptions& options)
        : grace{options.grace}, catalogue{options.metrics}, cache{options.cache_bytes} {}

    /// Touches the images of the new Surfaces, which must be in the catalogue or be new too.
    Status check_images(const std::vector<NewAsset>& fresh, const std::unordered_map<AssetId, std::size_t>& positions) {
        for (const NewAsset& asset : fresh) {
            for (const AssetId& image : asset.info.refers_to) {
                const auto position = positions.find(image);
                auto found = position != positions.end() ? fresh[position->second].info : catalogue.touch(image);
                auto info = of_kind(image, std::move(found), AssetKind::image);
                if (!info) return std::move(info).error().in_field("image");
            }
        }
        return {};
    }

    template <class T>
    Result<std::shared_ptr<const T>> decoded(AssetLibrary& library, const AssetId& id, AssetKind kind, auto decode) {
        DIORAMA_LET(info, of_kind(id, catalogue.find(id), kind));
        if (auto cached = cache.find(id)) return std::static_pointer_cast<const T>(std::move(cached));
        DIORAMA_LET(bytes, library.bytes(id));
        Result<T> value = decode(bytes);
        if (!value) return make_error(value.error().code, "cannot read the asset {}: {}", id, value.error().message);
        std::size_t weight = info.size;
        if constexpr (std::is_same_v<T, DecodedImage>) weight = value->pixels.size();
        return std::static_pointer_cast<const T>(cache.add(id, std::make_shared<const T>(std::move(*value)), weight));
    }

    std::chrono::milliseconds grace;
    std::shared_ptr<AssetStore> store = make_memory_store();
    Catalogue catalogue;
    DecodedCache cache;

    /// Puts share it. Removal takes it whole, so that it cannot delete what a put has just written or relied on.
    std::shared_mutex writing;
    /// Out of the catalogue, and perhaps still in the store, whose removal failed.
    std::vector<ListedAsset> doomed;
};

AssetLibrary::AssetLibrary(LibraryOptions options) : parts_{std::make_unique<Parts>(options)} {}
AssetLibrary::~AssetLibrary() = default;

Result<std::shared_ptr<AssetLibrary>> AssetLibrary::open(std::shared_ptr<AssetStore> store, LibraryOptions options) {
    DIORAMA_LET(listed, store->list());
    auto library = std::make_shared<AssetLibrary>(options);
    library->parts_->store = std::move(store);
    library->parts_->catalogue.add(std::move(listed));
    return library;
}

Result<AssetId> AssetLibrary::put(Bytes bytes) {
    std::vector<Bytes> one;
    one.push_back(std::move(bytes));
    DIORAMA_LET(ids, put_all(std::move(one)));
    return std::move(ids.front());
}

Result<std::vector<AssetId>> AssetLibrary::put_all(std::vector<Bytes> assets) {
    const std::shared_lock lock{parts_->writing};
    std::vector<AssetId> ids;
    std::vector<AssetId> known;
    std::vector<NewAsset> fresh;
    std::unordered_map<AssetId, std::size_t> positions;
    for (Bytes& bytes : assets) {
        const AssetId& id = ids.emplace_back(asset_id(bytes));
        if (touch(id)) {
            known.push_back(id);
            continue;
        }
        if (!positions.try_emplace(id, fresh.size()).second) continue;
        DIORAMA_LET(info, examine(bytes));
        fresh.push_back({{id, std::move(info)}, std::move(bytes)});
    }
    DIORAMA_TRY(parts_->store->keep(known));
    if (fresh.empty()) return ids;
    DIORAMA_TRY(check_limit(totals().assets + fresh.size(), Catalogue::assets_max, "assets"));
    DIORAMA_TRY(parts_->check_images(fresh, positions));

    std::vector<ListedAsset> listed{fresh.begin(), fresh.end()};
    DIORAMA_TRY(parts_->store->add(std::move(fresh)));
    parts_->catalogue.add(std::move(listed));
    // The grace time counts from when the caller learns the ids, however long the disk took.
    for (const AssetId& id : ids) touch(id);
    return ids;
}

std::optional<AssetInfo> AssetLibrary::info(const AssetId& id) const { return parts_->catalogue.find(id); }
std::optional<AssetInfo> AssetLibrary::touch(const AssetId& id) { return parts_->catalogue.touch(id); }

Status AssetLibrary::check(const Entity& entity) {
    const auto check_one = [&](const protocol::AssetReference& reference) -> Status {
        DIORAMA_LET(info, of_kind(reference.id, touch(reference.id), reference.kind));
        const auto* mesh = std::get_if<Mesh>(&entity.data);
        return mesh ? check_skin(*mesh, reference, info) : Status{};
    };
    Status outcome;
    protocol::for_each_asset(entity, [&](const protocol::AssetReference& reference) {
        auto checked = check_one(reference);
        if (outcome && !checked) outcome = std::move(checked).error().in_field(reference.field);
    });
    return outcome;
}

Result<Bytes> AssetLibrary::bytes(const AssetId& id) {
    auto whole = read(id, 0, limits::asset_bytes);
    if (!whole || asset_id(*whole) == id) return whole;
    return make_error(Errc::damaged, "the stored bytes of the asset {} do not have that hash", id);
}

Result<Bytes> AssetLibrary::read(const AssetId& id, std::uint64_t offset, std::size_t most) {
    auto found = present(id, touch(id));
    if (!found) return std::move(found).error().in_field("id");
    if (offset > found->size) return invalid_field("offset", fmt::format("is past the asset's {} bytes", found->size));
    return parts_->store->read(id, offset, std::min<std::uint64_t>(most, found->size - offset));
}

Result<std::shared_ptr<const LoadedGeometry>> AssetLibrary::geometry(const AssetId& id) {
    const auto load = [&](const Bytes& bytes) -> Result<LoadedGeometry> {
        DIORAMA_LET(plain, decode_geometry(bytes));
        return prepare_geometry(id, std::move(plain));
    };
    return parts_->decoded<LoadedGeometry>(*this, id, AssetKind::geometry, load);
}

Result<std::shared_ptr<const Surface>> AssetLibrary::surface(const AssetId& id) {
    return parts_->decoded<Surface>(*this, id, AssetKind::surface, decode_surface);
}

Result<std::shared_ptr<const Matrices>> AssetLibrary::matrices(const AssetId& id) {
    return parts_->decoded<Matrices>(*this, id, AssetKind::matrices, decode_matrices);
}

Result<std::shared_ptr<const DecodedImage>> AssetLibrary::image(const AssetId& id) {
    return parts_->decoded<DecodedImage>(*this, id, AssetKind::image, decode_image);
}

Result<std::size_t> AssetLibrary::collect(const std::function<Result<std::vector<AssetId>>()>& find_used) {
    const Instant began = Instant::clock::now();
    DIORAMA_LET(used, find_used());
    for (const AssetId& id : used) touch(id);

    const std::scoped_lock lock{parts_->writing};
    auto& doomed = parts_->doomed;
    std::erase_if(doomed, [&](const ListedAsset& asset) { return info(asset.id).has_value(); });
    auto taken = parts_->catalogue.take_untouched_since(began - parts_->grace);
    for (const ListedAsset& asset : taken) parts_->cache.forget(asset.id);
    doomed.insert(doomed.end(), taken.begin(), taken.end());
    DIORAMA_TRY(parts_->store->remove(doomed));
    doomed.clear();
    return taken.size();
}

Catalogue& AssetLibrary::catalogue() const { return parts_->catalogue; }

AssetLibrary::Totals AssetLibrary::totals() const {
    Totals totals = parts_->catalogue.totals();
    totals.cached_bytes = parts_->cache.bytes();
    return totals;
}

}  // namespace diorama::server
