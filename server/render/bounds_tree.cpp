#include "server/render/bounds_tree.hpp"

#include <algorithm>

namespace diorama::server::drawing {
namespace {

constexpr std::size_t fan_out = 16;
constexpr std::uint64_t frames_to_rest = 8;
/// Rebuilding costs about as much for each leaf as this many tests.
constexpr std::size_t tests_per_leaf = 8;
constexpr std::size_t negligible_count = 256;
constexpr unsigned cell_bits = 21;

/// Puts two zeros between the bits of a cell's coordinate.
std::uint64_t spread_bits(std::uint64_t bits) {
    bits = (bits | bits << 32U) & 0x001F00000000FFFFU;
    bits = (bits | bits << 16U) & 0x001F0000FF0000FFU;
    bits = (bits | bits << 8U) & 0x100F00F00F00F00FU;
    bits = (bits | bits << 4U) & 0x10C30C30C30C30C3U;
    return (bits | bits << 2U) & 0x1249249249249249U;
}

/// The place of `point` on a Z-order curve through the cube that holds `space`.
std::uint64_t curve_position(const Vec3& point, const Bounds& space) {
    const glm::dvec3 extent = glm::dvec3{space.max} - glm::dvec3{space.min};
    const double side = std::max({extent.x, extent.y, extent.z, 1e-30});
    const glm::uvec3 cell{(glm::dvec3{point} - glm::dvec3{space.min}) * (((1U << cell_bits) - 1) / side)};
    return spread_bits(cell.x) | spread_bits(cell.y) << 1U | spread_bits(cell.z) << 2U;
}

}  // namespace

void BoundsTree::set(Key key, const Bounds& box) {
    if (key >= entries_.size()) entries_.resize(key + 1);
    Entry& entry = entries_[key];
    if (entry.box.min == box.min && entry.box.max == box.max) return;
    const bool is_new = entry.box.empty();
    if (!is_new && (box.empty() || !entry.loose)) take_out(entry);
    entry.box = box;
    entry.rests_from = is_new ? frame_ : frame_ + frames_to_rest;
    if (box.empty() || entry.loose) return;
    entry.loose = true;
    entry.position = static_cast<std::uint32_t>(loose_.size());
    loose_.push_back(key);
}

void BoundsTree::take_out(Entry& entry) {
    if (std::exchange(entry.loose, false)) {
        entries_[loose_.back()].position = entry.position;
        loose_[entry.position] = loose_.back();
        loose_.pop_back();
    } else {
        leaves_[entry.position] = hole;
        shrunk_.push_back(entry.position / fan_out);
        ++holes_;
    }
}

void BoundsTree::settle() {
    for (const Key key : loose_) wasted_tests_ += entries_[key].rests_from <= frame_ ? 1 : 0;
    const std::size_t held = leaves_.size() - holes_;
    if (wasted_tests_ > held * tests_per_leaf + negligible_count || holes_ > held + negligible_count) {
        rebuild();
    } else {
        refit();
    }
    ++frame_;
}

void BoundsTree::rebuild() {
    std::erase(leaves_, hole);
    const auto resting = std::ranges::partition(loose_, [&](Key key) { return entries_[key].rests_from > frame_; });
    leaves_.insert(leaves_.end(), resting.begin(), resting.end());
    loose_.erase(resting.begin(), resting.end());
    for (std::uint32_t position = 0; const Key key : loose_) entries_[key].position = position++;

    Bounds space;
    for (const Key key : leaves_) space.add(center_of(entries_[key].box));
    std::vector<std::pair<std::uint64_t, Key>> order;
    order.reserve(leaves_.size());
    for (const Key key : leaves_) order.emplace_back(curve_position(center_of(entries_[key].box), space), key);
    std::ranges::sort(order);
    for (std::uint32_t position = 0; const auto& [place, key] : order) {
        leaves_[position] = key;
        entries_[key].loose = false;
        entries_[key].position = position++;
    }

    levels_.clear();
    for (std::size_t count = leaves_.size(); count > (levels_.empty() ? 0 : 1);) {
        count = (count + fan_out - 1) / fan_out;
        auto& level = levels_.emplace_back(count);
        for (std::size_t branch = 0; branch < count; ++branch) level[branch] = bounds_under(levels_.size() - 1, branch);
    }
    shrunk_.clear();
    holes_ = wasted_tests_ = 0;
}

void BoundsTree::refit() {
    std::ranges::sort(shrunk_);
    for (std::size_t level = 0; level < levels_.size(); ++level) {
        shrunk_.erase(std::ranges::unique(shrunk_).begin(), shrunk_.end());
        for (std::size_t& branch : shrunk_) {
            levels_[level][branch] = bounds_under(level, branch);
            branch /= fan_out;
        }
    }
    shrunk_.clear();
}

Bounds BoundsTree::bounds_under(std::size_t level, std::size_t branch) const {
    const std::size_t end = std::min((branch + 1) * fan_out, level == 0 ? leaves_.size() : levels_[level - 1].size());
    Bounds box;
    for (std::size_t child = branch * fan_out; child < end; ++child) {
        if (level > 0) {
            box.add(levels_[level - 1][child]);
        } else if (leaves_[child] != hole) {
            box.add(entries_[leaves_[child]].box);
        }
    }
    return box;
}

Bounds BoundsTree::total() const {
    Bounds box = levels_.empty() ? Bounds{} : levels_.back().front();
    for (const Key key : loose_) box.add(entries_[key].box);
    return box;
}

std::size_t BoundsTree::query(const Frustum& frustum, std::vector<Key>& found) const {
    std::size_t tests = 0;
    const auto touches = [&](const Bounds& box) {
        ++tests;
        return frustum.touches(box);
    };
    for (const Key key : loose_) {
        if (touches(entries_[key].box)) found.push_back(key);
    }
    std::vector<std::size_t> open{0};
    for (std::size_t height = levels_.size(); height-- > 0;) {
        const auto& level = levels_[height];
        std::vector<std::size_t> below;
        for (const std::size_t branch : open) {
            if (branch >= level.size() || !touches(level[branch])) continue;
            for (std::size_t child = 0; child < fan_out; ++child) below.push_back(branch * fan_out + child);
        }
        open = std::move(below);
    }
    for (const std::size_t leaf : open) {
        const Key key = leaf < leaves_.size() ? leaves_[leaf] : hole;
        if (key != hole && touches(entries_[key].box)) found.push_back(key);
    }
    return tests;
}

}  // namespace diorama::server::drawing
