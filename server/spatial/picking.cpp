// Casts rays at the boxes of instances first, and then at the triangles of those that they reach.
#include <map>

#include "protocol/support.hpp"
#include "server/spatial/box_tree.hpp"
#include "server/spatial/queries.hpp"
#include "server/spatial/ray_cast.hpp"

namespace diorama::server {
namespace {

/// Building a tree costs about as much as this many rays that do without.
constexpr std::size_t rays_worth_a_tree = 16;
constexpr std::uint64_t box_test_steps = 4;
constexpr std::uint64_t triangle_test_steps = 8;

bool is_finite(const Vec3& point) { return std::isfinite(point.x) && std::isfinite(point.y) && std::isfinite(point.z); }
bool is_finite(const Bounds& box) { return is_finite(box.min) && is_finite(box.max); }

Status check_rays(std::span<const Ray> rays) {
    DIORAMA_TRY(check_limit(rays.size(), limits::rays_per_query, "rays in a query"));
    for (std::size_t index = 0; index < rays.size(); ++index) {
        const Ray& ray = rays[index];
        if (is_finite(ray.origin) && is_finite(ray.direction) && ray.direction != Vec3{0}) continue;
        return invalid_field(fmt::format("rays[{}]", index), "must be finite, with a direction that is not zero");
    }
    return {};
}

/// What is worked out for a set of triangles, once a ray has reached them.
struct Triangles {
    std::vector<Vec3> deformed{};
    std::size_t rays = 0;
    std::optional<BoxTree> tree{};
};

struct Placement {
    std::uint32_t drawn = 0;
    std::uint32_t instance = 0;
};

class Picker {
public:
    Picker(std::span<const Ray> rays, StepBudget& budget) : casts_(rays.begin(), rays.end()), budget_{budget} {}

    /// Keeps the instances that a ray may reach.
    Status add(Drawn&& drawn) {
        const MeshPose& pose = drawn.pose;
        if (pose.geometry->triangle_count() == 0) return {};
        const Bounds loose = pose.loose_bounds();
        const std::size_t first = placements_.size();
        for (std::uint32_t instance = 0; instance < pose.instance_count(); ++instance) {
            const Bounds box = loose.transformed(pose.instance(instance));
            const bool wanted = is_finite(box) && may_be_reached(box);
            DIORAMA_TRY(budget_.take(wanted ? BoxTree::steps_per_box : 4 * box_test_steps));
            if (!wanted) continue;
            placements_.push_back({static_cast<std::uint32_t>(drawn_.size()), instance});
            boxes_.push_back(box);
        }
        if (placements_.size() == first) return {};
        drawn_.push_back(std::move(drawn));
        return budget_.take(sizeof(Drawn));
    }

    Result<std::vector<Hit>> finish() {
        std::vector<Hit> hits(casts_.size());
        if (boxes_.empty()) return hits;
        const BoxTree tree{boxes_};
        for (std::size_t ray = 0; ray < casts_.size(); ++ray) {
            RayCast& cast = casts_[ray];
            const auto visit = [&](std::size_t index) {
                if (reaches(cast, boxes_[index])) meet(cast, placements_[index]);
            };
            tree.search([&](const Bounds& box) { return reaches(cast, box); }, visit);
            DIORAMA_TRY(budget_.take());
            if (const auto owner = cast.owner()) hits[ray] = cast.hit(drawn_[*owner].node, drawn_[*owner].entity);
        }
        return hits;
    }

private:
    [[nodiscard]] bool may_be_reached(const Bounds& box) const {
        return casts_.size() >= rays_worth_a_tree ||
               std::ranges::any_of(casts_, [&](const RayCast& cast) { return cast.reaches(box); });
    }

    bool reaches(const RayCast& cast, const Bounds& box) {
        budget_.spend(box_test_steps);
        return !budget_.exhausted() && cast.reaches(box);
    }

    /// Triangles are taken to the world, and not the ray to them, because a flat instance has no inverse.
    void meet(RayCast& cast, Placement placement) {
        const MeshPose& pose = drawn_[placement.drawn].pose;
        const Geometry& geometry = *pose.geometry;
        const Triangles& triangles = prepared(pose);
        if (budget_.exhausted()) return;
        const Mat4 matrix = pose.instance(placement.instance);
        const glm::dmat4 precise{matrix};
        const auto& points = pose.deformed() ? triangles.deformed : geometry.positions;
        const auto corner = [&](std::size_t index) {
            return glm::dvec3{precise * glm::dvec4{points[geometry.vertex_at(index)], 1}};
        };
        const auto meet_triangle = [&](std::size_t index) {
            budget_.spend(triangle_test_steps);
            cast.meet(corner(3 * index), corner(3 * index + 1), corner(3 * index + 2), placement.drawn);
        };
        if (triangles.tree) {
            const auto enters = [&](const Bounds& box) { return reaches(cast, box.transformed(matrix)); };
            triangles.tree->search(enters, meet_triangle);
        } else {
            for (std::size_t index = 0; index < geometry.triangle_count(); ++index) meet_triangle(index);
        }
    }

    /// Meshes that are not deformed share what is worked out for their geometry.
    const Triangles& prepared(const MeshPose& pose) {
        Triangles& triangles = triangles_[pose.deformed() ? static_cast<const void*>(&pose) : pose.geometry.get()];
        if (++triangles.rays == 1) {
            if (auto deformed = deformed_positions(pose, budget_)) triangles.deformed = std::move(*deformed);
        } else if (triangles.rays == rays_worth_a_tree) {
            budget_.spend(pose.geometry->triangle_count() * BoxTree::steps_per_box);
            if (!budget_.exhausted()) build_tree(*pose.geometry, triangles);
        }
        return triangles;
    }

    static void build_tree(const Geometry& geometry, Triangles& triangles) {
        const auto& points = triangles.deformed.empty() ? geometry.positions : triangles.deformed;
        std::vector<Bounds> boxes(geometry.triangle_count());
        for (std::size_t corner = 0; corner < geometry.corner_count(); ++corner) {
            boxes[corner / 3].add(points[geometry.vertex_at(corner)]);
        }
        if (std::ranges::all_of(boxes, [](const Bounds& box) { return is_finite(box); })) triangles.tree.emplace(boxes);
    }

    std::vector<RayCast> casts_;
    StepBudget& budget_;
    std::vector<Drawn> drawn_;
    std::vector<Placement> placements_;
    /// One for each placement, in world space.
    std::vector<Bounds> boxes_;
    std::map<const void*, Triangles> triangles_;
};

}  // namespace

Result<std::vector<Hit>> cast_rays(AssetLibrary& library, const protocol::SceneState& state, std::span<const Ray> rays,
                                   StepBudget budget) {
    DIORAMA_TRY(check_rays(rays));
    if (rays.empty()) return std::vector<Hit>{};
    Picker picker{rays, budget};
    DIORAMA_TRY(for_each_drawn(library, state, budget, [&](Drawn&& drawn) { return picker.add(std::move(drawn)); }));
    return picker.finish();
}

}  // namespace diorama::server
