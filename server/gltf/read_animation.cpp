#include "server/gltf/read_animation.hpp"

#include "protocol/support.hpp"

namespace diorama::server::gltf {
namespace {

/// `holder` is a Key or a Tangent.
void store_value(auto& holder, Path path, std::span<const float> value) {
    switch (path) {
        case Path::translation: holder.position = Vec3{value[0], value[1], value[2]}; break;
        case Path::rotation: holder.orientation = Quat{value[3], value[0], value[1], value[2]}; break;
        case Path::scale: holder.scale = Vec3{value[0], value[1], value[2]}; break;
        case Path::weights: holder.morph_weights.assign(value.begin(), value.end());
    }
}

Tangent read_tangent(Path path, std::span<const float> value) {
    Tangent tangent;
    store_value(tangent, path, value);
    return tangent;
}

std::vector<double> read_times(Buffers& buffers, const Field& input) {
    const auto given = buffers.floats(input, 1);
    std::vector<double> times;
    times.reserve(given.size());
    for (std::size_t index = 0; index < given.size(); ++index) {
        if (given[index] < (index == 0 ? 0 : given[index - 1]) || given[index] > limits::duration_s) {
            input.fail(fmt::format("times must rise, from 0 to {:g}, and element {} is {}", limits::duration_s, index,
                                   given[index]));
        }
        // Exporters write a jump as two keys at one time.
        const double earliest = index == 0 ? 0 : std::nextafter(times.back(), limits::duration_s);
        times.push_back(std::max<double>(given[index], earliest));
    }
    return times;
}

}  // namespace

Track read_track(Buffers& buffers, const Field& sampler, Path path, std::size_t morph_targets) {
    Track track{.interpolation = static_cast<Interpolation>(sampler["interpolation"].choice(interpolation_names))};
    const bool cubic = track.interpolation == Interpolation::cubic_spline;
    const std::size_t components = path_components[raw(path)];
    const std::size_t width = path == Path::weights ? morph_targets : components;
    const std::size_t per_key = cubic ? 3 * width : width;

    const Field output = sampler["output"].required();
    const auto times = read_times(buffers, sampler["input"].required().follow("accessors"));
    const auto values = buffers.floats(output.follow("accessors"), components);
    if (values.size() != times.size() * per_key) {
        output.fail(
            fmt::format("has {} numbers, and {} keys need {}", values.size(), times.size(), times.size() * per_key));
    }
    if (!sampler.spend(times.size(), sizeof(Key) + (cubic ? 2 * sizeof(Tangent) : 0))) return track;

    track.keys.reserve(times.size());
    for (std::size_t index = 0; index < times.size(); ++index) {
        const auto numbers = std::span{values}.subspan(index * per_key, per_key);
        Key& key = track.keys.emplace_back(Key{.time = times[index]});
        store_value(key, path, numbers.subspan(cubic ? width : 0, width));
        if (key.orientation == Quat{0, 0, 0, 0}) output.fail("holds a zero quaternion");
        if (!cubic) continue;
        key.in_tangent = read_tangent(path, numbers.first(width));
        key.out_tangent = read_tangent(path, numbers.last(width));
    }
    return track;
}

}  // namespace diorama::server::gltf
