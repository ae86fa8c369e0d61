/// The numbers that the rest of the API is built from.
///
/// Right-handed, Y up, cameras look down -Z. Times are seconds and angles are degrees.
#pragma once

#include <cstdint>
#include <glm/ext/quaternion_float.hpp>
#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace diorama {

/// Ids are below 2^53, and are never given to another thing in the same scene.
enum class NodeId : std::uint64_t {};
enum class EntityId : std::uint64_t {};
enum class ClipId : std::uint64_t {};
enum class TimerId : std::uint64_t {};

/// Rises with each batch, and with each tick that changes something.
enum class Revision : std::uint64_t {};

inline constexpr NodeId root_id{0};

/// The SHA-256 of an asset's bytes, as 64 lower-case hexadecimal digits. Empty means none.
using AssetId = std::string;

/// The number inside an id, a revision or any other enum.
template <class Enum>
    requires std::is_enum_v<Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
    return static_cast<std::underlying_type_t<Enum>>(value);
}

using Vec2 = glm::vec2;
using Vec3 = glm::vec3;
using Mat4 = glm::mat4;
/// GLM's constructor takes (w, x, y, z). JSON and the wire have [x, y, z, w].
using Quat = glm::quat;
/// sRGB red, green, blue and alpha, from 0 to 1.
using Color = glm::vec4;

inline constexpr Quat no_rotation{1, 0, 0, 0};

/// A transform relative to a parent.
struct Pose {
    Vec3 position{0};
    Quat orientation = no_rotation;
    Vec3 scale{1};

    bool operator==(const Pose&) const = default;
};

/// A JSON value, as text.
struct JsonText {
    std::string text;

    bool operator==(const JsonText&) const = default;
};

/// An immutable value that is cheap to copy. An empty one reads as a default T, and costs no allocation.
template <class T>
class Shared {
public:
    using Value = T;

    Shared() = default;
    Shared(T value) : value_{std::make_shared<const T>(std::move(value))} {}

    const T& operator*() const { return value_ ? *value_ : default_value(); }
    const T* operator->() const { return &**this; }
    [[nodiscard]] bool empty() const { return !value_; }

    bool operator==(const Shared& other) const { return value_ == other.value_ || **this == *other; }

private:
    static const T& default_value() {
        static const T value{};
        return value;
    }

    std::shared_ptr<const T> value_;
};

}  // namespace diorama
