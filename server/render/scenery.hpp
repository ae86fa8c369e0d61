// A replica of a scene, with what the renderer derives from it kept up to date.
#pragma once

#include <diorama/scene_info.hpp>
#include <set>

#include "server/render/bounds_tree.hpp"
#include "server/render/change_tracker.hpp"
#include "server/render/emitters.hpp"
#include "server/render/look.hpp"
#include "server/spatial/mesh_pose.hpp"

namespace diorama::server::drawing {

using DrawableKey = BoundsTree::Key;
inline constexpr DrawableKey no_drawable = ~DrawableKey{0};

/// A mesh or a sprite on a node.
struct Drawable {
    std::shared_ptr<const Look> look{};
    const EntityData* data = nullptr;
    /// Only for a mesh with instances, morphs or a skin.
    std::unique_ptr<MeshPose> pose{};
    Vec4 linear_color{1};
    Slot slot = protocol::root_slot;
    /// The one that was attached to the node before it.
    DrawableKey previous = no_drawable;
    /// Its place among the node's entities.
    std::uint16_t entity_index = 0;
    bool mirrored = false;
};

struct PlacedLight {
    const Light* light = nullptr;
    Vec3 position{0};
    /// The way it shines.
    Vec3 direction{0, 0, -1};
};

class Scenery {
public:
    explicit Scenery(AssetLibrary& assets) : assets_{assets}, looks_{assets} {}

    Status apply(const protocol::Changes& changes, bool snapshot, const SceneClock& clock);
    /// Catches up with all that was applied. Call it once a frame, before the functions below.
    /// It fails if an asset cannot be read, and the next call tries that asset again.
    Status refresh();

    [[nodiscard]] protocol::Scene& scene() { return scene_; }
    [[nodiscard]] const protocol::SceneState& state() const { return scene_.state(); }
    /// The world bounds of the drawables that are shown.
    [[nodiscard]] const BoundsTree& bounds() const { return bounds_; }
    [[nodiscard]] const Drawable& operator[](DrawableKey key) const { return drawables_[key]; }
    /// From the geometry's space to the world, for a drawable with no pose.
    [[nodiscard]] Mat4 placement(const Drawable& drawable) const;

    /// Those that are shown, by rising entity id.
    [[nodiscard]] std::vector<PlacedLight> lights() const;
    /// Those that are shown, in world space.
    std::vector<Particle> particles();
    /// A node's place in the draw order.
    std::uint32_t draw_rank(Slot slot);

private:
    struct Outfit {
        /// What the node's drawables and lights were made from, and point into.
        Shared<Entities> entities{};
        DrawableKey last_drawable = no_drawable;
        /// It, or an ancestor, is not visible.
        bool hidden = false;
    };

    Status refresh_node(Slot slot);
    Status dress(Slot slot);
    void undress(Slot slot);
    void add_drawable(Slot slot, std::size_t entity_index, std::shared_ptr<const Look> look, const Color& color);
    Status locate(DrawableKey key);

    AssetLibrary& assets_;
    protocol::Scene scene_;
    ChangeTracker tracker_{scene_};
    double time_ = 0;

    Looks looks_;
    /// By slot.
    std::vector<Outfit> outfits_;
    std::vector<Drawable> drawables_;
    std::vector<DrawableKey> free_keys_;
    BoundsTree bounds_;
    /// Nodes with a skinned mesh, which any other node may move.
    std::set<Slot> skinned_;
    std::map<std::pair<EntityId, Slot>, const Light*> lights_;
    EmitterSet emitters_;
    /// By slot. Empty until sprites need it, and whenever the order may have changed.
    std::vector<std::uint32_t> draw_ranks_;
};

/// True if the matrix turns a right hand into a left one.
inline bool mirrors(const Mat4& matrix) { return glm::determinant(glm::dmat3{glm::mat3{matrix}}) < 0; }

}  // namespace diorama::server::drawing
